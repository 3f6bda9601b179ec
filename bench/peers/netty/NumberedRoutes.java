import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.ReferenceCountUtil;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The routes of shapes.cpp: fixed ones in a hash table, and those with parameters in a trie of segments. */
@Sharable
final class NumberedRoutes extends ChannelInboundHandlerAdapter {
  private final Function<String, byte[]> bodyAt; // Null where there is no route.
  private final EachSecond<HttpHeaders> headers;

  private NumberedRoutes(Function<String, byte[]> bodyAt, int bodySize) {
    this.bodyAt = bodyAt;
    headers = new EachSecond<>(date -> Http.textHeaders(date, bodySize));
  }

  static NumberedRoutes fixed(int count) {
    var bodies = new HashMap<String, byte[]>();
    for (int i = 0; i < count; i++) bodies.put("/api/things%04d/summary".formatted(i), ascii("%04d".formatted(i)));
    return new NumberedRoutes(bodies::get, 4);
  }

  static NumberedRoutes withParameters(int count) {
    var root = new Node();
    for (int i = 0; i < count; i++) {
      String number = "%04d".formatted(i);
      root.add("api/things" + number + "/:id/parts/:part", found -> ascii(number + found.get(0) + found.get(1)));
    }
    return new NumberedRoutes(root::answer, 16);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof DefaultHttpRequest request) {
      byte[] body = bodyAt.apply(request.uri());
      context.write(body == null ? Http.notFound() : Http.found(body, headers.get()), context.voidPromise());
    } else {
      ReferenceCountUtil.release(message);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  private static byte[] ascii(String text) {
    return text.getBytes(StandardCharsets.ISO_8859_1);
  }

  private static final class Node {
    private final Map<String, Node> fixed = new HashMap<>();
    private Node parameter;
    private Function<List<String>, byte[]> route;

    void add(String pattern, Function<List<String>, byte[]> answer) {
      Node node = this;
      for (String segment : pattern.split("/")) {
        boolean isParameter = segment.startsWith(":");
        if (isParameter && node.parameter == null) node.parameter = new Node();
        node = isParameter ? node.parameter : node.fixed.computeIfAbsent(segment, unused -> new Node());
      }
      node.route = answer;
    }

    byte[] answer(String path) {
      var parameters = new ArrayList<String>(2);
      Node node = this;
      for (int start = 1, end; node != null && start <= path.length(); start = end + 1) {
        end = path.indexOf('/', start);
        if (end < 0) end = path.length();
        String segment = path.substring(start, end);
        Node next = node.fixed.get(segment);
        if (next == null) parameters.add(segment);
        node = next != null ? next : node.parameter;
      }
      return node == null || node.route == null ? null : node.route.apply(parameters);
    }
  }
}

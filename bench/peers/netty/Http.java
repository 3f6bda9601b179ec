import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import java.nio.charset.StandardCharsets;

/** Routes with a switch, and gives every response of a second the same headers. */
@Sharable
final class Http extends ChannelInboundHandlerAdapter {
  private static final byte[] GREETING = "Hello, World!".getBytes(StandardCharsets.US_ASCII);

  private final EachSecond<HttpHeaders> greetingHeaders = new EachSecond<>(Http::headersWith);

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    // A test for a class is cheaper than one for an interface.
    if (message instanceof DefaultHttpRequest request) {
      route(context, request);
    } else if (message != LastHttpContent.EMPTY_LAST_CONTENT) {
      ReferenceCountUtil.release(message);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  private void route(ChannelHandlerContext context, HttpRequest request) {
    switch (request.uri()) {
      case "/plaintext" -> context.write(greeting(), context.voidPromise());
      case "/ws" -> WebSocketEcho.takeOver(context, request);
      default -> context.write(notFound(), context.voidPromise());
    }
  }

  private FullHttpResponse greeting() {
    return new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK,
        Unpooled.wrappedBuffer(GREETING), greetingHeaders.get(), EmptyHttpHeaders.INSTANCE);
  }

  private static FullHttpResponse notFound() {
    var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.NOT_FOUND);
    response.headers().set(HttpHeaderNames.CONTENT_LENGTH, HttpHeaderValues.ZERO);
    return response;
  }

  private static HttpHeaders headersWith(AsciiString date) {
    return DefaultHttpHeadersFactory.headersFactory()
        .newHeaders()
        .set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.TEXT_PLAIN)
        .set(HttpHeaderNames.DATE, date)
        .set(HttpHeaderNames.CONTENT_LENGTH, new AsciiString(Integer.toString(GREETING.length)));
  }
}

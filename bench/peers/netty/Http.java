import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.DefaultHttpResponse;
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
final class Http extends ChannelInboundHandlerAdapter {
  private static final byte[] GREETING = "Hello, World!".getBytes(StandardCharsets.US_ASCII);
  private static final EachSecond<HttpHeaders> GREETING_HEADERS =
      new EachSecond<>(date -> textHeaders(date, GREETING.length));
  private static final EachSecond<HttpHeaders> ECHO_HEADERS = new EachSecond<>(date
      -> headers(date, HttpHeaderValues.APPLICATION_OCTET_STREAM)
             .set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED));

  private boolean echoes;

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    // A test for a class is cheaper than one for an interface.
    if (message instanceof DefaultHttpRequest request) {
      echoes = false;
      route(context, request, request.uri());
    } else if (echoes) {
      context.write(message, context.voidPromise());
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

  private void route(ChannelHandlerContext context, HttpRequest request, String target) {
    switch (target) {
      case "/plaintext" -> context.write(found(GREETING, GREETING_HEADERS.get()), context.voidPromise());
      case "/ws" -> WebSocketEcho.takeOver(context, request);
      case "/echo" -> {
        echoes = true;
        var head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, ECHO_HEADERS.get());
        context.write(head, context.voidPromise());
      }
      default -> {
        int query = target.indexOf('?');
        if (query < 0) {
          context.write(notFound(), context.voidPromise());
        } else {
          route(context, request, target.substring(0, query));
        }
      }
    }
  }

  static FullHttpResponse found(byte[] body, HttpHeaders headers) {
    return new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK,
        Unpooled.wrappedBuffer(body), headers, EmptyHttpHeaders.INSTANCE);
  }

  static FullHttpResponse notFound() {
    var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.NOT_FOUND);
    response.headers().set(HttpHeaderNames.CONTENT_LENGTH, HttpHeaderValues.ZERO);
    return response;
  }

  static HttpHeaders textHeaders(AsciiString date, int length) {
    return headers(date, HttpHeaderValues.TEXT_PLAIN)
        .set(HttpHeaderNames.CONTENT_LENGTH, new AsciiString(Integer.toString(length)));
  }

  private static HttpHeaders headers(AsciiString date, AsciiString type) {
    return DefaultHttpHeadersFactory.headersFactory()
        .newHeaders()
        .set(HttpHeaderNames.CONTENT_TYPE, type)
        .set(HttpHeaderNames.DATE, date);
  }
}

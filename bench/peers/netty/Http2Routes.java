import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.ReadOnlyHttp2Headers;
import io.netty.util.AsciiString;
import java.nio.charset.StandardCharsets;

/** The routes of the `http` example. Bodies are views of direct buffers that are filled once. */
final class Http2Routes {
  record Response(Http2Headers headers, ByteBuf body) {}

  private static final AsciiString OK = HttpResponseStatus.OK.codeAsText();
  private static final AsciiString PLAINTEXT = new AsciiString("/plaintext");
  private static final AsciiString STREAM = new AsciiString("/stream/");
  private static final ByteBuf GREETING = constant("Hello, World!");
  private static final ByteBuf LETTERS = constant("x".repeat(1 << 24)); // The most that the load asks for.
  private static final Response NOT_FOUND = new Response(
      ReadOnlyHttp2Headers.serverHeaders(false, HttpResponseStatus.NOT_FOUND.codeAsText()),
      Unpooled.EMPTY_BUFFER);

  private final EachSecond<Http2Headers> greetingHeaders = new EachSecond<>(date
      -> ReadOnlyHttp2Headers.serverHeaders(false, OK, HttpHeaderNames.CONTENT_TYPE,
          HttpHeaderValues.TEXT_PLAIN, HttpHeaderNames.DATE, date, HttpHeaderNames.CONTENT_LENGTH,
          new AsciiString(Integer.toString(GREETING.readableBytes()))));
  private final EachSecond<Http2Headers> streamHeaders = new EachSecond<>(date
      -> ReadOnlyHttp2Headers.serverHeaders(
          false, OK, HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.TEXT_PLAIN, HttpHeaderNames.DATE, date));

  Response answer(Http2Headers request) {
    AsciiString path = AsciiString.of(request.path());
    if (path.equals(PLAINTEXT)) return new Response(greetingHeaders.get(), GREETING.duplicate());
    if (!path.startsWith(STREAM)) return NOT_FOUND;
    return new Response(streamHeaders.get(), LETTERS.slice(0, path.parseInt(STREAM.length(), path.length())));
  }

  private static ByteBuf constant(String text) {
    return Unpooled.unreleasableBuffer(
        Unpooled.directBuffer(text.length()).writeBytes(text.getBytes(StandardCharsets.US_ASCII)));
  }
}

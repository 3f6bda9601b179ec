import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.compression.JdkZlibEncoder;
import io.netty.handler.codec.compression.StandardCompressionOptions;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpContentCompressor;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameDecoder;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameEncoder;
import io.netty.handler.codec.http.websocketx.extensions.WebSocketExtensionData;
import io.netty.handler.codec.http.websocketx.extensions.compression.PerMessageDeflateServerExtensionHandshaker;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashMap;

/** The jobs of features/compression.cpp, for gzip, at the same levels. */
final class CompressionJobs {
  private static final int LEVEL = 6;
  private static final int HTTP_LEVEL = 5;
  private static final int WINDOW_BITS = 15;
  private static final int MEMORY_LEVEL = 8;
  private static final byte[] REQUEST = "GET / HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n"
      .getBytes(StandardCharsets.US_ASCII);

  private CompressionJobs() {}

  static void decompress(Pass run) {
    run.feed(new JdkZlibDecoder(ZlibWrapper.GZIP, 0), run.sink());
    run.messages = run.input.pieces().size();
  }

  static void compress(Pass run) {
    run.feed(new JdkZlibEncoder(ZlibWrapper.GZIP, LEVEL), run.echo());
  }

  static void httpCompression(Pass run) {
    var responder = new Pass.Reader() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object message) {
        if (!(message instanceof DefaultHttpRequest)) return;
        byte[] body = run.input.pieces().get((int) run.messages);
        run.count(body.length);
        var response = new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1, HttpResponseStatus.OK, Unpooled.wrappedBuffer(body));
        response.headers()
            .set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON)
            .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length);
        context.write(response, context.voidPromise());
      }
    };
    var gzip = StandardCompressionOptions.gzip(HTTP_LEVEL, WINDOW_BITS, MEMORY_LEVEL);
    run.feed(Collections.nCopies(run.input.pieces().size(), REQUEST), new HttpCodec.Encoder(),
        new HttpCodec.Decoder(), new HttpContentCompressor(0, gzip), responder);
  }

  static void webSocketDeflate(Pass run) {
    var parameters = new HashMap<String, String>();
    if (run.input.variant().equals("no_takeover")) {
      parameters.put("server_no_context_takeover", null);
      parameters.put("client_no_context_takeover", null);
    }
    var extension = new PerMessageDeflateServerExtensionHandshaker(LEVEL, false, WINDOW_BITS, true, true, 0)
        .handshakeExtension(new WebSocketExtensionData("permessage-deflate", parameters));
    var echo = new Pass.Reader() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof BinaryWebSocketFrame frame) run.count(frame.content().readableBytes());
        context.write(message, context.voidPromise());
      }
    };
    run.feed(new WebSocket13FrameEncoder(false), new WebSocket13FrameDecoder(true, true, Pass.LIMIT),
        extension.newExtensionEncoder(), extension.newExtensionDecoder(), echo);
  }
}

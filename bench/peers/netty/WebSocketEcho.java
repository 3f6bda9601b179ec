import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.Utf8FrameValidator;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker13;

/** Sends back the frame that came. It does without WebSocketServerProtocolHandler, which costs two hops. */
final class WebSocketEcho extends Responder {
  private static final WebSocketEcho SHARED = new WebSocketEcho();
  private static final WebSocketDecoderConfig DECODING =
      WebSocketDecoderConfig.newBuilder().maxFramePayloadLength(16 * 1024 * 1024).build();

  /** Answers the upgrade, and takes the place of the handler that got it. */
  static void takeOver(ChannelHandlerContext context, HttpRequest head) {
    var request = new DefaultFullHttpRequest(head.protocolVersion(), head.method(), head.uri(),
        Unpooled.EMPTY_BUFFER, head.headers(), EmptyHttpHeaders.INSTANCE);
    new WebSocketServerHandshaker13(head.uri(), null, DECODING).handshake(context.channel(), request);
    context.pipeline().replace(context.handler(), null, new RequestEnd());
  }

  @Override
  Object answer(ChannelHandlerContext context, Object message) {
    return message instanceof PingWebSocketFrame ping ? new PongWebSocketFrame(ping.content()) : message;
  }

  /** Drops the end of the upgrade request, which comes before any frame, and then makes way. */
  private static final class RequestEnd extends SimpleChannelInboundHandler<LastHttpContent> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, LastHttpContent end) {
      context.pipeline().addLast(new Utf8FrameValidator(), SHARED).remove(this);
    }
  }
}

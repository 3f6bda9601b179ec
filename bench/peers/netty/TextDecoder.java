import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;

/**
 * Copies each frame to a byte array, as Sluice copies it to a std::string. A String would be transcoded on
 * the way in and on the way out, which is work that Sluice does not do.
 */
@Sharable
final class TextDecoder extends ChannelInboundHandlerAdapter {
  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf frame = (ByteBuf) message;
    byte[] text = ByteBufUtil.getBytes(frame);
    frame.release();
    context.fireChannelRead(text);
  }
}

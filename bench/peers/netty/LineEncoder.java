import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;

/** Writes text and LF straight into one pooled buffer. */
@Sharable
final class LineEncoder extends ChannelOutboundHandlerAdapter {
  static ByteBuf encode(ChannelHandlerContext context, byte[] line) {
    return context.alloc().ioBuffer(line.length + 1).writeBytes(line).writeByte('\n');
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    context.write(encode(context, (byte[]) message), promise);
  }
}

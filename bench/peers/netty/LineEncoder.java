import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;

/** Writes a string and LF straight into a pooled buffer, which is cheaper than Netty's StringEncoder. */
@Sharable
final class LineEncoder extends ChannelOutboundHandlerAdapter {
  static ByteBuf encode(ChannelHandlerContext context, String line) {
    ByteBuf bytes = context.alloc().ioBuffer(ByteBufUtil.utf8MaxBytes(line) + 1);
    ByteBufUtil.writeUtf8(bytes, line);
    return bytes.writeByte('\n');
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    context.write(encode(context, (String) message), promise);
  }
}

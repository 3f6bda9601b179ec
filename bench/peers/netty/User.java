import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;

/**
 * The rpc message. On the wire it is big-endian u32(4 + name length), u32(age), and the name. Its codecs are
 * plain handlers, because Netty's codec base classes add a type check and a list for each message.
 */
record User(int age, byte[] name) {
  User older() {
    return new User(age + 1, name);
  }

  @Sharable
  static final class Decoder extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf frame = (ByteBuf) message;
      try {
        context.fireChannelRead(new User(frame.readInt(), ByteBufUtil.getBytes(frame)));
      } finally {
        frame.release();
      }
    }
  }

  /** Writes the length too, because a LengthFieldPrepender would take a second buffer. */
  @Sharable
  static final class Encoder extends ChannelOutboundHandlerAdapter {
    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      User user = (User) message;
      ByteBuf frame = context.alloc().ioBuffer(2 * Integer.BYTES + user.name.length);
      frame.writeInt(Integer.BYTES + user.name.length).writeInt(user.age).writeBytes(user.name);
      context.write(frame, promise);
    }
  }
}

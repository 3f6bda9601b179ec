import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.ChannelMatcher;
import io.netty.channel.group.ChannelMatchers;

/** Sends each frame to the rest of a group: one buffer for all, no promises, and one flush for a read. */
final class Chat extends ChannelInboundHandlerAdapter {
  private final ChannelGroup room;
  private ChannelMatcher others;
  private boolean unflushed;

  Chat(ChannelGroup room) {
    this.room = room;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    others = ChannelMatchers.isNot(context.channel());
    room.add(context.channel());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object line) {
    room.write(line, others, true);
    unflushed = true;
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (unflushed) room.flush(others);
    unflushed = false;
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }
}

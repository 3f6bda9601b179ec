import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** A last handler that answers each reply with the next message, and flushes once for a read. */
final class ChannelLanes extends ChannelInboundHandlerAdapter {
  private final Function<ChannelHandlerContext, Object> next;
  private final Predicate<Object> isRight;
  private ChannelHandlerContext context;
  private Client.Tally round;

  ChannelLanes(Function<ChannelHandlerContext, Object> next, Predicate<Object> isRight) {
    this.next = next;
    this.isRight = isRight;
  }

  static Client.Work ofAll(List<ChannelLanes> all, Client.Shape shape) {
    return shape.inLanes((round, lane) -> {
      ChannelLanes own = all.get(lane / shape.depth());
      own.round = round;
      own.writeNext();
      if ((lane + 1) % shape.depth() == 0) own.context.flush();
    });
  }

  private void writeNext() {
    context.write(next.apply(context), context.voidPromise());
  }

  @Override
  public void handlerAdded(ChannelHandlerContext added) {
    context = added;
  }

  @Override
  public void channelRead(ChannelHandlerContext ignored, Object reply) {
    boolean goesOn = round.count(isRight.test(reply));
    ReferenceCountUtil.release(reply);
    if (goesOn) writeNext();
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ignored) {
    context.flush();
  }
}

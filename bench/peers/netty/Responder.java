import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;

/** Answers each message in Netty's cheapest way: no promise for a write, and one flush for a read. */
@Sharable
abstract class Responder extends ChannelInboundHandlerAdapter {
  abstract Object answer(ChannelHandlerContext context, Object message);

  @Override
  public final void channelRead(ChannelHandlerContext context, Object message) {
    context.write(answer(context, message), context.voidPromise());
  }

  @Override
  public final void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  static final class Echo extends Responder {
    @Override
    Object answer(ChannelHandlerContext context, Object message) {
      return message;
    }
  }

  /** Encodes its own reply, which saves a hop through the pipeline. */
  static final class Line extends Responder {
    @Override
    Object answer(ChannelHandlerContext context, Object message) {
      return LineEncoder.encode(context, (byte[]) message);
    }
  }

  static final class Rpc extends Responder {
    @Override
    Object answer(ChannelHandlerContext context, Object message) {
      return ((User) message).older();
    }
  }
}

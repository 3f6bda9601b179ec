import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.ChannelHealthChecker;
import io.netty.channel.pool.FixedChannelPool;
import io.netty.util.AttributeKey;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.FutureListener;
import io.netty.util.concurrent.Promise;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Matches replies to promises by order. Calls share a flush, and have no timeouts. */
final class Calls extends ChannelInboundHandlerAdapter {
  private static final AttributeKey<Calls> OF_CHANNEL = AttributeKey.valueOf("calls");

  private final ArrayDeque<Promise<Object>> waiting = new ArrayDeque<>();
  private final Runnable flush = this::flush;
  private ChannelHandlerContext context;
  private boolean isFlushDue;

  /** A lane that listens to what ask gives. A reply is released when its listeners have run. */
  static void ask(Client.Tally round, Supplier<Future<Object>> ask, Predicate<Object> isRight) {
    ask.get().addListener(new FutureListener<Object>() {
      @Override
      public void operationComplete(Future<Object> reply) {
        if (round.count(reply.isSuccess() && isRight.test(reply.getNow()))) ask.get().addListener(this);
      }
    });
  }

  /** Gives a function that acquires a connection, makes one call, and gives the connection back. */
  static Function<Object, Future<Object>> pooled(Client.Shape shape, Consumer<ChannelPipeline> codecs) {
    Bootstrap bootstrap = shape.bootstrap();
    var setUp = new AbstractChannelPoolHandler() {
      @Override
      public void channelCreated(Channel channel) {
        var calls = new Calls();
        codecs.accept(channel.pipeline());
        channel.pipeline().addLast(calls);
        channel.attr(OF_CHANNEL).set(calls);
      }
    };
    var pool = new FixedChannelPool(bootstrap, setUp, ChannelHealthChecker.ACTIVE, null, -1,
                                    shape.connections(), Integer.MAX_VALUE, false);
    var loop = shape.loop();
    return request -> {
      Promise<Object> reply = loop.newPromise();
      pool.acquire().addListener((FutureListener<Channel>) acquired -> {
        if (!acquired.isSuccess()) {
          reply.setFailure(acquired.cause());
          return;
        }
        Channel channel = acquired.getNow();
        Promise<Object> answer = loop.newPromise();
        answer.addListener(ended -> {
          pool.release(channel);
          if (ended.isSuccess()) reply.setSuccess(ended.getNow());
          else reply.setFailure(ended.cause());
        });
        channel.attr(OF_CHANNEL).get().sendAlone(request, answer);
      });
      return reply;
    };
  }

  Future<Object> call(Object request) {
    Promise<Object> reply = context.executor().newPromise();
    if (context.executor().inEventLoop()) send(request, reply);
    else context.executor().execute(() -> send(request, reply));
    return reply;
  }

  private void send(Object request, Promise<Object> reply) {
    waiting.add(reply);
    context.write(request, context.voidPromise());
    if (!isFlushDue) context.executor().execute(flush);
    isFlushDue = true;
  }

  private void sendAlone(Object request, Promise<Object> reply) {
    waiting.add(reply);
    context.writeAndFlush(request, context.voidPromise());
  }

  private void flush() {
    isFlushDue = false;
    context.flush();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext added) {
    context = added;
  }

  @Override
  public void channelRead(ChannelHandlerContext ignored, Object reply) {
    isFlushDue = true; // The end of this batch sees to it.
    waiting.remove().setSuccess(reply);
    ReferenceCountUtil.release(reply);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ignored) {
    flush();
  }

  @Override
  public void channelInactive(ChannelHandlerContext ignored) {
    while (!waiting.isEmpty()) waiting.remove().setFailure(new ClosedChannelException());
  }
}

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.codec.redis.ArrayRedisMessage;
import io.netty.handler.codec.redis.FullBulkStringRedisMessage;
import io.netty.handler.codec.redis.RedisBulkStringAggregator;
import io.netty.handler.codec.redis.RedisDecoder;
import io.netty.handler.codec.redis.RedisEncoder;
import io.netty.util.concurrent.Future;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Clients that send a line or Redis's ECHO, and expect the text back. */
final class LineClients {
  private static final TextDecoder TEXTS = new TextDecoder();
  private static final LineEncoder LINES = new LineEncoder();

  private LineClients() {}

  private static Consumer<ChannelPipeline> codecs(Client.Shape shape) {
    return pipeline -> pipeline.addLast(new LineBasedFrameDecoder(shape.size()), TEXTS, LINES);
  }

  private static byte[] line(Client.Shape shape) {
    return shape.payload().getBytes(StandardCharsets.US_ASCII);
  }

  private static Predicate<Object> equalTo(byte[] line) {
    return reply -> Arrays.equals(line, (byte[]) reply);
  }

  /** Direct, so that it is not copied before it is sent. */
  static ByteBuf constant(String text) {
    byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
    return Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(encoded));
  }

  static Client.Work lines(Client.Shape shape) {
    byte[] line = line(shape);
    var all = new ArrayList<ChannelLanes>();
    while (all.size() < shape.connections()) {
      var lanes = new ChannelLanes(context -> line, equalTo(line));
      shape.connect(codecs(shape).andThen(pipeline -> pipeline.addLast(lanes)));
      all.add(lanes);
    }
    return ChannelLanes.ofAll(all, shape);
  }

  static Client.Work calls(Client.Shape shape) {
    byte[] line = line(shape);
    return callsThrough(codecs(shape), shape, () -> line, equalTo(line));
  }

  static Client.Work redisCalls(Client.Shape shape) {
    ByteBuf echo = constant("ECHO");
    ByteBuf text = constant(shape.payload());
    return callsThrough(
        pipeline -> pipeline.addLast(new RedisDecoder(), new RedisBulkStringAggregator(), new RedisEncoder()),
        shape,
        () -> new ArrayRedisMessage(List.of(new FullBulkStringRedisMessage(echo.duplicate()),
                                            new FullBulkStringRedisMessage(text.duplicate()))),
        reply -> Expected.matches(((FullBulkStringRedisMessage) reply).content(), text));
  }

  private static Calls connected(Consumer<ChannelPipeline> codecs, Client.Shape shape) {
    var calls = new Calls();
    shape.connect(codecs.andThen(pipeline -> pipeline.addLast(calls)));
    return calls;
  }

  private static Client.Work callsThrough(Consumer<ChannelPipeline> codecs, Client.Shape shape,
                                          Supplier<Object> request, Predicate<Object> isRight) {
    var all = new ArrayList<Calls>();
    while (all.size() < shape.connections()) all.add(connected(codecs, shape));
    return shape.inLanes((round, lane) -> {
      Calls server = all.get(lane / shape.depth());
      Calls.ask(round, () -> server.call(request.get()), isRight);
    });
  }

  static Client.Work callsFromThread(Client.Shape shape) {
    byte[] line = line(shape);
    Calls server = connected(codecs(shape), shape);
    return round -> {
      round.openLanes(shape.depth());
      var replies = new ArrayList<Future<Object>>();
      for (int lanes = shape.depth(); lanes != 0; replies.clear()) {
        while (replies.size() < lanes) replies.add(server.call(line));
        for (Future<Object> each : replies) {
          if (!round.count(Arrays.equals(line, (byte[]) each.get()))) lanes--;
        }
      }
    };
  }

  static Client.Work pooledCalls(Client.Shape shape) {
    byte[] line = line(shape);
    var servers = Calls.pooled(shape, codecs(shape));
    return shape.inLanes((round, lane) -> Calls.ask(round, () -> servers.apply(line), equalTo(line)));
  }

  static Client.Work connects(Client.Shape shape) {
    return shape.inLanes((round, lane) -> new OneLineEach(shape, round).start());
  }

  /** Sends one line on a connection of its own, and then makes the next. */
  private static final class OneLineEach extends ChannelInboundHandlerAdapter {
    private final Bootstrap bootstrap;
    private final Client.Tally round;
    private final byte[] line;

    OneLineEach(Client.Shape shape, Client.Tally round) {
      bootstrap = shape.building(codecs(shape).andThen(pipeline -> pipeline.addLast(this)));
      this.round = round;
      line = line(shape);
    }

    void start() {
      bootstrap.connect().addListener((ChannelFutureListener) made -> {
        if (made.isSuccess()) made.channel().writeAndFlush(line, made.channel().voidPromise());
        else round.count(false);
      });
    }

    @Override
    public boolean isSharable() {
      return true;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object reply) {
      context.close();
      if (round.count(Arrays.equals(line, (byte[]) reply))) start();
    }
  }
}

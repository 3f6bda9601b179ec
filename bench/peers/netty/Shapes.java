import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The peer of shapes.cpp. A connection's first line, which is sent back, names its pipeline. */
final class Shapes implements Consumer<ChannelPipeline> {
  private final EventExecutor worker = new DefaultEventExecutor();
  private final Map<String, Consumer<ChannelPipeline>> made = new ConcurrentHashMap<>();

  @Override
  public void accept(ChannelPipeline pipeline) {
    pipeline.addLast(new Chooser());
  }

  private Consumer<ChannelPipeline> make(String line) {
    String[] words = line.strip().split(" ");
    int count = words.length > 1 ? Integer.parseInt(words[1]) : 0;
    return switch (words[0]) {
      case "readers" -> lines(count, new PassingReader(), new Responder.Line());
      case "duplex" -> lines(count, new PassingDuplex(), new Responder.Line());
      case "callback", "coroutine" -> Services.users(null, new Responder.Rpc());
      case "offloaded" -> Services.users(worker, new Responder.Rpc());
      case "other_thread" -> Services.users(null, new BirthdayOnWorker());
      case "routes", "coroutine_routes" -> routes(null, NumberedRoutes.fixed(count));
      case "parameter_routes" -> routes(null, NumberedRoutes.withParameters(count));
      case "offloaded_routes" -> routes(worker, NumberedRoutes.fixed(count));
      default -> throw new IllegalArgumentException("no shape is named " + words[0]);
    };
  }

  private static Consumer<ChannelPipeline> lines(int count, ChannelHandler passing, ChannelHandler last) {
    var decoder = new TextDecoder();
    return pipeline -> {
      pipeline.addLast(new LineBasedFrameDecoder(Services.MAX_LINE), decoder);
      for (int i = 0; i < count; i++) pipeline.addLast(passing);
      pipeline.addLast(last);
    };
  }

  private static Consumer<ChannelPipeline> routes(EventExecutor where, NumberedRoutes routes) {
    return pipeline
        -> pipeline.addLast(new HttpCodec.Encoder(), new HttpCodec.Decoder()).addLast(where, routes);
  }

  private final class Chooser extends ChannelInboundHandlerAdapter {
    private String line = "";

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      line += ((ByteBuf) message).toString(StandardCharsets.US_ASCII);
      context.writeAndFlush(message);
      if (line.endsWith("\n")) made.computeIfAbsent(line, Shapes.this::make).accept(context.pipeline().remove(this));
    }
  }

  @Sharable
  private static final class PassingReader extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      context.fireChannelRead(message);
    }
  }

  @Sharable
  private static final class PassingDuplex extends ChannelDuplexHandler {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      context.fireChannelRead(message);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      context.write(message, promise);
    }
  }

  /** A write from another thread does not wake the loop. The one flush for a read does. */
  @Sharable
  private final class BirthdayOnWorker extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      Channel client = context.channel();
      worker.execute(() -> client.write(((User) message).older(), client.voidPromise()));
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      worker.execute(context.channel()::flush);
    }
  }
}

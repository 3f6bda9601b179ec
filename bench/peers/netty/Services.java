import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.redis.RedisDecoder;
import io.netty.handler.codec.redis.RedisEncoder;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.util.function.Consumer;

/** The pipeline for each example. Handlers without state are shared between connections. */
final class Services {
  static final int MAX_LINE = 64 * 1024;
  private static final int MAX_FRAME = Integer.BYTES + 16 * 1024 * 1024;

  private Services() {}

  static Consumer<ChannelPipeline> named(String name) {
    return switch (name) {
      case "chat" -> chat();
      case "echo" -> echo();
      case "http" -> http();
      case "http2_frames" -> Http2.frames();
      case "http2_listener" -> Http2.listener();
      case "http2_multiplex" -> Http2.multiplex();
      case "line" -> line();
      case "mqtt" -> mqtt();
      case "offload" -> offload();
      case "redis" -> redis();
      case "rpc" -> users(null, new Responder.Rpc());
      case "shapes" -> new Shapes();
      default -> throw new IllegalArgumentException("no service is named " + name);
    };
  }

  /** A frame keeps its LF, so it goes out as the slice that came in. */
  private static Consumer<ChannelPipeline> chat() {
    var room = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    return pipeline -> pipeline.addLast(new LineBasedFrameDecoder(MAX_LINE, false, false), new Chat(room));
  }

  private static Consumer<ChannelPipeline> echo() {
    var handler = new Responder.Echo();
    return pipeline -> pipeline.addLast(handler);
  }

  private static Consumer<ChannelPipeline> http() {
    return pipeline -> pipeline.addLast(new HttpCodec.Encoder(), new HttpCodec.Decoder(), new Http());
  }

  private static Consumer<ChannelPipeline> line() {
    var decoder = new TextDecoder();
    var handler = new Responder.Line();
    return pipeline -> pipeline.addLast(new LineBasedFrameDecoder(MAX_LINE), decoder, handler);
  }

  private static Consumer<ChannelPipeline> mqtt() {
    var handler = new MqttAcknowledger();
    return pipeline -> pipeline.addLast(new MqttDecoder(), MqttEncoder.INSTANCE, handler);
  }

  /** Only arrays cross between the threads, so every buffer is taken and released on the event loop. */
  private static Consumer<ChannelPipeline> offload() {
    var workers = new DefaultEventExecutorGroup(1);
    var decoder = new TextDecoder();
    var encoder = new LineEncoder();
    var handler = new Responder.Echo();
    return pipeline -> {
      pipeline.addLast(new LineBasedFrameDecoder(MAX_LINE), decoder, encoder);
      pipeline.addLast(workers, handler);
    };
  }

  private static Consumer<ChannelPipeline> redis() {
    return pipeline -> pipeline.addLast(new RedisDecoder(), new RedisEncoder(), new RedisEcho());
  }

  /** With null for `where`, the handler runs on the event loop. */
  static Consumer<ChannelPipeline> users(EventExecutor where, ChannelHandler handler) {
    var decoder = new User.Decoder();
    var encoder = new User.Encoder();
    return pipeline -> {
      var framer = new LengthFieldBasedFrameDecoder(MAX_FRAME, 0, Integer.BYTES, 0, Integer.BYTES);
      pipeline.addLast(framer, decoder, encoder).addLast(where, handler);
    };
  }
}

import io.netty.channel.ChannelHandler;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import io.netty.handler.logging.LogLevel;
import io.netty.handler.logging.LoggingHandler;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.handler.traffic.ChannelTrafficShapingHandler;
import java.util.ArrayList;

/** The job of features/handlers.cpp. */
final class HandlerJobs {
  private static final int PATIENCE_SECONDS = 3600;
  private static final long UNREACHED_RATE = 1L << 40;

  private HandlerJobs() {}

  static void handlers(Pass run) {
    var handlers = new ArrayList<ChannelHandler>();
    switch (run.input.variant()) {
      case "timeouts" -> handlers.add(new IdleStateHandler(0, 0, PATIENCE_SECONDS));
      case "logger" -> handlers.add(new LoggingHandler(LogLevel.DEBUG));
      case "limits" -> handlers.add(new ChannelTrafficShapingHandler(UNREACHED_RATE, UNREACHED_RATE));
      default -> {}
    }
    handlers.add(new FixedLengthFrameDecoder(32));
    handlers.add(run.echo());
    run.feed(handlers.toArray(ChannelHandler[]::new));
  }
}

import io.netty.handler.codec.DateFormatter;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.util.Date;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Response headers, which are made anew only when their Date changes. */
final class EachSecond<T> {
  private volatile T headers;

  EachSecond(Function<AsciiString, T> withDate) {
    Runnable update = () -> headers = withDate.apply(new AsciiString(DateFormatter.format(new Date())));
    update.run();
    GlobalEventExecutor.INSTANCE.scheduleAtFixedRate(update, 1, 1, TimeUnit.SECONDS);
  }

  T get() {
    return headers;
  }
}

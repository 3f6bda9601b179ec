import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.function.Supplier;

/** Promises by themselves, on one loop. Netty has no coroutines, so a listener stands for an await. */
final class PromiseLanes {
  private static final Integer ANSWER = 42;

  private PromiseLanes() {}

  static Client.Work named(String name, Client.Shape shape) {
    EventLoop loop = shape.loop();
    Supplier<Future<Object>> ask = switch (name) {
      case "then" -> () -> plusOne(answerSoon(loop), loop);
      case "submit", "spawn" -> () -> loop.submit(() -> ANSWER);
      default -> () -> answerSoon(loop);
    };
    Integer expected = name.equals("then") ? ANSWER + 1 : ANSWER;
    return shape.inLanes((round, lane) -> Calls.ask(round, ask, expected::equals));
  }

  /** It is completed by a later task, so that whoever waits for it must listen. */
  private static Future<Object> answerSoon(EventLoop loop) {
    Promise<Object> later = loop.newPromise();
    loop.execute(() -> later.setSuccess(ANSWER));
    return later;
  }

  private static Future<Object> plusOne(Future<Object> first, EventLoop loop) {
    Promise<Object> second = loop.newPromise();
    first.addListener(done -> {
      if (done.isSuccess()) second.setSuccess((Integer) done.getNow() + 1);
      else second.setFailure(done.cause());
    });
    return second;
  }
}

import io.netty.channel.EventLoop;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Keeps many timers pending on an event loop. An operation cancels the oldest and sets a new one, as a
 * server does with the timeouts of its connections.
 */
final class TimerBatch implements Micro.Batch {
  private static final long HOUR_MILLIS = TimeUnit.HOURS.toMillis(1);
  private static final Runnable NOTHING = () -> {};

  final double bytesForOne;

  private final EventLoop loop;
  private final SplittableRandom random = new SplittableRandom(1);
  private final Future<?>[] pending;
  private int oldest;

  TimerBatch(EventLoop loop, int timers) throws InterruptedException {
    this.loop = loop;
    pending = new Future<?>[timers];
    long before = liveHeapBytes();
    loop.submit(this::fill).sync();
    bytesForOne = (double) (liveHeapBytes() - before) / timers;
  }

  private static long liveHeapBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  @Override
  public void run() throws InterruptedException {
    loop.submit(this::replaceOldest).sync();
  }

  private void fill() {
    for (int i = 0; i < pending.length; i++) pending[i] = set();
  }

  private void replaceOldest() {
    for (int i = 0; i < SIZE; i++) {
      if (!pending[oldest].cancel(false)) throw new IllegalStateException("a timer could not be cancelled");
      pending[oldest] = set();
      oldest = (oldest + 1) % pending.length;
    }
  }

  /** Every timer is due in one to two hours, so none fires. */
  private Future<?> set() {
    return loop.schedule(NOTHING, random.nextLong(HOUR_MILLIS, 2 * HOUR_MILLIS), TimeUnit.MILLISECONDS);
  }
}

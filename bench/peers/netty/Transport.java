import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringAdaptiveBufferRingAllocator;
import io.netty.channel.uring.IoUringBufferRingConfig;
import io.netty.channel.uring.IoUringChannelOption;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringIoHandlerConfig;
import io.netty.channel.uring.IoUringServerSocketChannel;

/** Netty's native transports. */
enum Transport {
  EPOLL {
    @Override
    ServerBootstrap bootstrap(int threads) {
      return new ServerBootstrap()
          .group(new MultiThreadIoEventLoopGroup(threads, EpollIoHandler.newFactory()))
          .channel(EpollServerSocketChannel.class);
    }
  },

  /** With a provided buffer ring, without which Netty does not use multishot receive. */
  IO_URING {
    private static final short BUFFER_GROUP = 0;
    private static final short BUFFER_COUNT = 256;

    @Override
    ServerBootstrap bootstrap(int threads) {
      IoUring.ensureAvailability();
      var buffers = IoUringBufferRingConfig.builder()
                        .bufferGroupId(BUFFER_GROUP)
                        .bufferRingSize(BUFFER_COUNT)
                        .batchSize(BUFFER_COUNT / 2)
                        .allocator(new IoUringAdaptiveBufferRingAllocator())
                        .build();
      var ring = new IoUringIoHandlerConfig().setRingSize(1024).setBufferRingConfig(buffers);
      return new ServerBootstrap()
          .group(new MultiThreadIoEventLoopGroup(threads, IoUringIoHandler.newFactory(ring)))
          .channel(IoUringServerSocketChannel.class)
          .childOption(IoUringChannelOption.IO_URING_BUFFER_GROUP_ID, BUFFER_GROUP);
    }
  };

  abstract ServerBootstrap bootstrap(int threads);
}

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringDatagramChannel;
import io.netty.channel.uring.IoUringIoHandler;

/** Netty's ways to receive datagrams, each on one thread. */
enum DatagramTransport {
  /** One recvmmsg a turn, for as many datagrams as the buffer holds. A longer one is cut off. */
  EPOLL {
    @Override
    Bootstrap bootstrap() {
      return epoll()
          .option(EpollChannelOption.MAX_DATAGRAM_PAYLOAD_SIZE, ETHERNET_MTU)
          .option(ChannelOption.RECVBUF_ALLOCATOR, reads(1, BATCH * ETHERNET_MTU));
    }
  },

  /** One recvmsg for a sender's whole burst. Netty's recvmmsg does not ask where to split one. */
  EPOLL_GRO {
    @Override
    Bootstrap bootstrap() {
      return epoll()
          .option(EpollChannelOption.UDP_GRO, true)
          .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)  // Cheaper for large buffers.
          .option(ChannelOption.RECVBUF_ALLOCATOR, reads(2 * BATCH, 64 * 1024));
    }
  },

  /**
   * One receive at a time. With MAX_DATAGRAM_PAYLOAD_SIZE, Netty submits several and completes the read
   * only after all of them, so the flush can wait for a datagram that never comes.
   */
  IO_URING {
    @Override
    Bootstrap bootstrap() {
      IoUring.ensureAvailability();
      return new Bootstrap()
          .group(new MultiThreadIoEventLoopGroup(1, IoUringIoHandler.newFactory()))
          .channelFactory(() -> new IoUringDatagramChannel(SocketProtocolFamily.INET))
          .option(ChannelOption.RECVBUF_ALLOCATOR, reads(BATCH, ETHERNET_MTU));
    }
  };

  private static final int ETHERNET_MTU = 1500;
  private static final int BATCH = 64;

  abstract Bootstrap bootstrap();

  private static Bootstrap epoll() {
    return new Bootstrap()
        .group(new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()))
        .channelFactory(() -> new EpollDatagramChannel(SocketProtocolFamily.INET));
  }

  /** Reads until a turn has that many datagrams, each time into a buffer of that size. */
  private static RecvByteBufAllocator reads(int datagrams, int bufferSize) {
    return new FixedRecvByteBufAllocator(bufferSize).maxMessagesPerRead(datagrams);
  }
}

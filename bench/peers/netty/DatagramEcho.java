import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.SegmentedDatagramPacket;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends back each datagram, with one flush for a batch. A run of datagrams of one size from one sender goes
 * back as one buffer, which the kernel splits (GSO).
 */
final class DatagramEcho extends ChannelInboundHandlerAdapter {
  // The most that the kernel splits for one send.
  private static final int MAX_RUN_DATAGRAMS = 64;
  private static final int MAX_RUN_BYTES = 65_507;

  private final List<DatagramPacket> run = new ArrayList<>();

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    var packet = (DatagramPacket) message;
    if (!run.isEmpty() && !continuesRun(packet)) writeRun(context);
    run.add(packet);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (!run.isEmpty()) writeRun(context);
    context.flush();
  }

  private boolean continuesRun(DatagramPacket packet) {
    DatagramPacket first = run.getFirst();
    int size = packet.content().readableBytes();
    return size > 0 && size == first.content().readableBytes() && packet.sender().equals(first.sender())
        && run.size() < Math.min(MAX_RUN_DATAGRAMS, MAX_RUN_BYTES / size);
  }

  private void writeRun(ChannelHandlerContext context) {
    DatagramPacket first = run.getFirst();
    var reply = run.size() == 1 ? new DatagramPacket(first.content(), first.sender()) : joinRun(context);
    context.write(reply, context.voidPromise());
    run.clear();
  }

  private DatagramPacket joinRun(ChannelHandlerContext context) {
    DatagramPacket first = run.getFirst();
    int size = first.content().readableBytes();
    ByteBuf joined = context.alloc().ioBuffer(size * run.size());
    for (DatagramPacket packet : run) {
      joined.writeBytes(packet.content());
      packet.release();
    }
    return new SegmentedDatagramPacket(joined, size, first.sender());
  }
}

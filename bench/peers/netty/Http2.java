import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import io.netty.util.ReferenceCountUtil;
import java.util.function.Consumer;

/** HTTP/2 on each of Netty's three levels. On all of them, the codec flushes once for a read. */
final class Http2 {
  // The flow controller writes no more than this in a turn, and the default would cut large bodies up.
  private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(512 * 1024, 1024 * 1024);

  private Http2() {}

  /** A listener on the connection, with no object for a frame. */
  static Consumer<ChannelPipeline> listener() {
    var routes = new Http2Routes();
    return pipeline -> {
      var listener = new Listener(routes);
      var handler = new Http2ConnectionHandlerBuilder()
                        .connection(connectionOn(pipeline))
                        .validateHeaders(false)
                        .frameListener(listener)
                        .build();
      listener.encoder = handler.encoder();
      pipeline.addLast(handler, new Closer());
    };
  }

  /** The frames of all streams pass through one pipeline. */
  static Consumer<ChannelPipeline> frames() {
    var handler = new FrameHandler(false);
    return pipeline -> pipeline.addLast(frameCodec(pipeline), handler);
  }

  /** Each stream is a channel, as in Sluice. */
  static Consumer<ChannelPipeline> multiplex() {
    var handler = new FrameHandler(true);
    return pipeline
        -> pipeline.addLast(frameCodec(pipeline), new Http2MultiplexHandler(handler), new Closer());
  }

  /** Streams take equal turns, which is cheaper than a tree of priorities. */
  private static Http2Connection connectionOn(ChannelPipeline pipeline) {
    pipeline.channel().config().setWriteBufferWaterMark(WATER_MARK);
    var connection = new DefaultHttp2Connection(true);
    var turns = new UniformStreamByteDistributor(connection);
    turns.minAllocationChunk(16 * 1024); // A full frame.
    connection.remote().flowController(new DefaultHttp2RemoteFlowController(connection, turns));
    return connection;
  }

  private static Http2FrameCodec frameCodec(ChannelPipeline pipeline) {
    var builder = new Http2FrameCodecBuilder() {
      {
        connection(connectionOn(pipeline));
      }
    };
    return builder.validateHeaders(false).build();
  }

  private static final class Listener extends Http2FrameAdapter {
    private final Http2Routes routes;
    private Http2ConnectionEncoder encoder;

    Listener(Http2Routes routes) {
      this.routes = routes;
    }

    @Override
    public void onHeadersRead(ChannelHandlerContext context, int stream, Http2Headers request, int dependency,
        short weight, boolean exclusive, int padding, boolean endOfStream) {
      Http2Routes.Response response = routes.answer(request);
      encoder.writeHeaders(context, stream, response.headers(), 0, false, context.voidPromise());
      encoder.writeData(context, stream, response.body(), 0, true, context.voidPromise());
    }
  }

  private static class Closer extends ChannelInboundHandlerAdapter {
    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }

  @Sharable
  private static final class FrameHandler extends Closer {
    private final Http2Routes routes = new Http2Routes();
    private final boolean onStreamChannel;

    FrameHandler(boolean onStreamChannel) {
      this.onStreamChannel = onStreamChannel;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (!(message instanceof DefaultHttp2HeadersFrame request)) {
        ReferenceCountUtil.release(message);
        return;
      }
      Http2Routes.Response response = routes.answer(request.headers());
      var stream = onStreamChannel ? null : request.stream(); // A stream's channel fills it in.
      context.write(new DefaultHttp2HeadersFrame(response.headers()).stream(stream), context.voidPromise());
      context.write(new DefaultHttp2DataFrame(response.body(), true).stream(stream), context.voidPromise());
    }
  }
}

import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.redis.ArrayRedisMessage;
import io.netty.handler.codec.redis.FullBulkStringRedisMessage;
import io.netty.handler.codec.redis.IntegerRedisMessage;
import io.netty.handler.codec.redis.RedisArrayAggregator;
import io.netty.handler.codec.redis.RedisBulkStringAggregator;
import io.netty.handler.codec.redis.RedisDecoder;
import io.netty.handler.codec.socksx.v5.DefaultSocks5CommandRequest;
import io.netty.handler.codec.socksx.v5.DefaultSocks5CommandResponse;
import io.netty.handler.codec.socksx.v5.DefaultSocks5InitialResponse;
import io.netty.handler.codec.socksx.v5.Socks5AddressType;
import io.netty.handler.codec.socksx.v5.Socks5AuthMethod;
import io.netty.handler.codec.socksx.v5.Socks5CommandRequestDecoder;
import io.netty.handler.codec.socksx.v5.Socks5CommandStatus;
import io.netty.handler.codec.socksx.v5.Socks5InitialRequestDecoder;
import io.netty.handler.codec.socksx.v5.Socks5ServerEncoder;
import io.netty.util.ReferenceCountUtil;
import java.util.List;

/** The jobs of features/protocols.cpp. */
final class ProtocolJobs {
  private static final Object NO_LOGIN = new DefaultSocks5InitialResponse(Socks5AuthMethod.NO_AUTH);
  private static final Object GRANT =
      new DefaultSocks5CommandResponse(Socks5CommandStatus.SUCCESS, Socks5AddressType.IPv4);

  private ProtocolJobs() {}

  static void proxyProtocol(Pass run) {
    for (byte[] piece : run.input.pieces()) {
      run.feed(List.of(piece), new HAProxyMessageDecoder(), new Pass.Reader() {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
          HAProxyMessage header = (HAProxyMessage) message;
          run.count(header.sourcePort());
          header.release();
        }
      });
    }
  }

  static void socks(Pass run) {
    for (byte[] piece : run.input.pieces()) {
      var granter = new Pass.Reader() {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
          if (message instanceof DefaultSocks5CommandRequest asked) run.count(asked.dstPort());
          Object answer = message instanceof DefaultSocks5CommandRequest ? GRANT : NO_LOGIN;
          context.write(answer, context.voidPromise());
        }
      };
      run.feed(List.of(piece), Socks5ServerEncoder.DEFAULT, new Socks5InitialRequestDecoder(),
          new Socks5CommandRequestDecoder(), granter);
    }
  }

  static void redis(Pass run) {
    var counter = new Pass.Reader() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object reply) {
        run.count(sumOf(reply));
        ReferenceCountUtil.release(reply);
      }
    };
    run.feed(new RedisDecoder(), new RedisBulkStringAggregator(), new RedisArrayAggregator(), counter);
  }

  static void mqtt(Pass run) {
    var acknowledger = new MqttAcknowledger();
    run.feed(MqttEncoder.INSTANCE, new MqttDecoder(Pass.LIMIT), new Pass.Reader() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof MqttPublishMessage published) run.count(published.payload().readableBytes());
        context.write(acknowledger.answer(context, message), context.voidPromise());
      }
    });
  }

  private static long sumOf(Object reply) {
    if (reply instanceof FullBulkStringRedisMessage text) return text.content().readableBytes();
    if (reply instanceof IntegerRedisMessage number) return number.value();
    long sum = 0;
    for (Object each : ((ArrayRedisMessage) reply).children()) sum += sumOf(each);
    return sum;
  }
}

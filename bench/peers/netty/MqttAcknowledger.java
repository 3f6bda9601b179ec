import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.mqtt.MqttConnectMessage;
import io.netty.handler.codec.mqtt.MqttConnectReturnCode;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageIdVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttPubAckMessage;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttQoS;

/** Accepts a CONNECT, and answers each PUBLISH with a PUBACK. */
final class MqttAcknowledger extends Responder {
  private static final MqttFixedHeader PUBACK =
      new MqttFixedHeader(MqttMessageType.PUBACK, false, MqttQoS.AT_MOST_ONCE, false, 2);

  @Override
  Object answer(ChannelHandlerContext context, Object message) {
    if (message instanceof MqttConnectMessage) {
      return MqttMessageBuilders.connAck().returnCode(MqttConnectReturnCode.CONNECTION_ACCEPTED).build();
    }
    MqttPublishMessage published = (MqttPublishMessage) message;
    int identifier = published.variableHeader().packetId();
    published.release();
    return new MqttPubAckMessage(PUBACK, MqttMessageIdVariableHeader.from(identifier));
  }
}

apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnect
metadata:
  name: shop-connect
spec:
  bootstrapServers: shop-kafka-bootstrap:9093
  tls:
    trustedCertificates: []
  config:
    value.converter.schemas.enable: false

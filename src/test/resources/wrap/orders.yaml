# The shop's orders.
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata:
  name: orders-sink
  labels:
    strimzi.io/cluster: shop-connect
spec:
  class: io.confluent.connect.jdbc.JdbcSinkConnector
  tasksMax: 2
  autoRestart:
    enabled: true
  config:
    topics: orders
    connection.url: jdbc:postgresql://db/shop
    # Rotated every month.
    connection.password: ${secrets:shop/db:password}
    connection.user: "0123" # the account's number
    auto.create: false
    batch.size: 500

# Confluent's Elasticsearch sink, for bin/conformance. See docs/conformance.md.
# It needs curl and jq. PLUGIN is the sink's folder, and SERVER is Elasticsearch's host:port.
name: Confluent Elasticsearch
plugins: '{{PLUGIN}}'
target: '{{SERVER}}'

config:
  connector.class: io.confluent.connect.elasticsearch.ElasticsearchSinkConnector
  key.converter: org.apache.kafka.connect.storage.StringConverter
  value.converter: org.apache.kafka.connect.json.JsonConverter
  value.converter.schemas.enable: false
  connection.url: 'http://{{TARGET}}'
  schema.ignore: true

records:
  good: '{"id": {{ID}}, "version": {{VERSION}}, "amount": 100}'
  bad:
    - '{"id": {{ID}}, "version": {{VERSION}}, "amount": "plenty"}'
    - '{"id": {{ID}}, "version": {{VERSION}}, "coupon": "SPRING"}'
  # Elasticsearch quotes the amount in its error.
  looks-like-outage: '{"id": {{ID}}, "version": {{VERSION}}, "amount": "connection refused"}'

commands:
  prepare: |
    curl -sSf -X PUT "http://$SERVER/$TOPIC" -H 'Content-Type: application/json' -d '{
      "mappings": {"dynamic": "strict", "properties": {
        "id": {"type": "long"}, "version": {"type": "long"}, "amount": {"type": "long"}}}}'
  read: |
    curl -sSf -X POST "http://$SERVER/$TOPIC/_refresh" >/dev/null
    curl -sSf "http://$SERVER/$TOPIC/_search?size=10000" |
      jq -r '.hits.hits[]._source | "\(.id) \(.version)"'
  clean: curl -sS -X DELETE "http://$SERVER/$TOPIC"

# Aiven's OpenSearch sink, for bin/conformance. See docs/conformance.md.
# It needs curl and jq. PLUGIN is the sink's folder, and SERVER is OpenSearch's host:port.
name: Aiven OpenSearch
plugins: '{{PLUGIN}}'
target: '{{SERVER}}'

config:
  # Before version 4, the class is OpensearchSinkConnector.
  connector.class: io.aiven.kafka.connect.opensearch.OpenSearchSinkConnector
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
  # The index's pipeline sends it on to an index that takes no writes.
  looks-like-outage: '{"id": {{ID}}, "version": {{VERSION}}, "amount": 13}'

commands:
  prepare: |
    put() { curl -sSf -X PUT "http://$SERVER/$1" -H 'Content-Type: application/json' -d "$2"; }
    put "${TOPIC}_blocked" '{"settings": {"index.blocks.write": true}}'
    put "_ingest/pipeline/$TOPIC" '{"processors": [{"set":
      {"if": "ctx.amount == 13", "field": "_index", "value": "'"$TOPIC"'_blocked"}}]}'
    put "$TOPIC" '{"settings": {"default_pipeline": "'"$TOPIC"'"},
      "mappings": {"dynamic": "strict", "properties": {
        "id": {"type": "long"}, "version": {"type": "long"}, "amount": {"type": "long"}}}}'
  read: |
    curl -sSf -X POST "http://$SERVER/$TOPIC/_refresh" >/dev/null
    curl -sSf "http://$SERVER/$TOPIC/_search?size=10000" |
      jq -r '.hits.hits[]._source | "\(.id) \(.version)"'
  clean: |
    curl -sS -X DELETE "http://$SERVER/$TOPIC,${TOPIC}_blocked"
    curl -sS -X DELETE "http://$SERVER/_ingest/pipeline/$TOPIC"

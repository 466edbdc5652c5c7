# Confluent's JDBC sink on PostgreSQL, for bin/conformance. See docs/conformance.md.
# It needs psql, and the variables PGHOST, PGPORT, PGDATABASE, PGUSER and PGPASSWORD.
# PLUGIN is the sink's folder, with the driver in it.
name: Confluent JDBC on PostgreSQL
plugins: '{{PLUGIN}}'
target: '{{PGHOST}}:{{PGPORT}}'

config:
  connector.class: io.confluent.connect.jdbc.JdbcSinkConnector
  key.converter: org.apache.kafka.connect.storage.StringConverter
  value.converter: org.apache.kafka.connect.json.JsonConverter
  connection.url: 'jdbc:postgresql://{{TARGET}}/{{PGDATABASE}}'
  connection.user: '{{PGUSER}}'
  connection.password: '{{PGPASSWORD}}'
  insert.mode: upsert
  pk.mode: record_value
  pk.fields: id

records:
  good: >
    {"schema": {"type": "struct", "fields": [{"field": "id", "type": "int64"},
    {"field": "version", "type": "int64"}, {"field": "amount", "type": "int64"}]},
    "payload": {"id": {{ID}}, "version": {{VERSION}}, "amount": 100}}
  bad:
    # It breaks the check constraint.
    - >
      {"schema": {"type": "struct", "fields": [{"field": "id", "type": "int64"},
      {"field": "version", "type": "int64"}, {"field": "amount", "type": "int64"}]},
      "payload": {"id": {{ID}}, "version": {{VERSION}}, "amount": -100}}
    - This is not JSON.
  # The table has no column for the coupon, as if a migration had not run.
  looks-like-outage: >
    {"schema": {"type": "struct", "fields": [{"field": "id", "type": "int64"},
    {"field": "version", "type": "int64"}, {"field": "coupon", "type": "string"}]},
    "payload": {"id": {{ID}}, "version": {{VERSION}}, "coupon": "SPRING"}}

commands:
  prepare: >
    psql -Xqc "CREATE TABLE $TOPIC
    (id bigint PRIMARY KEY, version bigint, amount int CHECK (amount >= 0))"
  read: psql -XAtc "SELECT id, version FROM $TOPIC"
  clean: psql -Xqc "DROP TABLE IF EXISTS $TOPIC"

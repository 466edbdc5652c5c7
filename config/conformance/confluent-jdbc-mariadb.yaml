# Confluent's JDBC sink on MariaDB, for bin/conformance. See docs/conformance.md.
# It needs the mariadb client, and the variables MYSQL_HOST, MYSQL_TCP_PORT, MYSQL_DATABASE,
# MYSQL_USER and MYSQL_PWD.
# PLUGIN is the sink's folder, with the driver in it.
name: Confluent JDBC on MariaDB
plugins: '{{PLUGIN}}'
target: '{{MYSQL_HOST}}:{{MYSQL_TCP_PORT}}'

config:
  connector.class: io.confluent.connect.jdbc.JdbcSinkConnector
  key.converter: org.apache.kafka.connect.storage.StringConverter
  value.converter: org.apache.kafka.connect.json.JsonConverter
  connection.url: 'jdbc:mariadb://{{TARGET}}/{{MYSQL_DATABASE}}'
  connection.user: '{{MYSQL_USER}}'
  connection.password: '{{MYSQL_PWD}}'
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
    # The amount does not fit its column.
    - >
      {"schema": {"type": "struct", "fields": [{"field": "id", "type": "int64"},
      {"field": "version", "type": "int64"}, {"field": "amount", "type": "int64"}]},
      "payload": {"id": {{ID}}, "version": {{VERSION}}, "amount": 9000000000}}
  # The trigger refuses it with SQLState 45000, which the driver throws as a connection's failure.
  looks-like-outage: >
    {"schema": {"type": "struct", "fields": [{"field": "id", "type": "int64"},
    {"field": "version", "type": "int64"}, {"field": "amount", "type": "int64"}]},
    "payload": {"id": {{ID}}, "version": {{VERSION}}, "amount": 13}}

commands:
  prepare: |
    mariadb --no-defaults --protocol=tcp -u "$MYSQL_USER" --delimiter=// "$MYSQL_DATABASE" -e "
      CREATE TABLE $TOPIC (id bigint PRIMARY KEY, version bigint, amount int CHECK (amount >= 0))//
      CREATE TRIGGER $TOPIC BEFORE INSERT ON $TOPIC FOR EACH ROW
        IF NEW.amount = 13 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Not today'; END IF"
  read: >
    mariadb --no-defaults --protocol=tcp -u "$MYSQL_USER" "$MYSQL_DATABASE"
    -Ne "SELECT id, version FROM $TOPIC"
  clean: >
    mariadb --no-defaults --protocol=tcp -u "$MYSQL_USER" "$MYSQL_DATABASE"
    -e "DROP TABLE IF EXISTS $TOPIC"

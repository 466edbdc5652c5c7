# FaultySinkConnector. The test adds a name and a fault.
plugins: '{{PLUGIN}}'
records:
  good: '{{ID}} {{VERSION}}'
  bad: '{{ID}} {{VERSION}} bad'
commands:
  prepare: touch "$FOLDER/$TOPIC"
  read: cat "$FOLDER/$TOPIC"
  stop: mv "$FOLDER/$TOPIC" "$FOLDER/$TOPIC.down"
  start: mv "$FOLDER/$TOPIC.down" "$FOLDER/$TOPIC"
  clean: rm "$FOLDER/$TOPIC"
config:
  connector.class: io.sidetrack.connect.testplugins.FaultySinkConnector
  key.converter: org.apache.kafka.connect.storage.StringConverter
  value.converter: org.apache.kafka.connect.storage.StringConverter
  file: '{{FOLDER}}/{{TOPIC}}'

# MongoDB's sink, for bin/conformance. See docs/conformance.md.
# It needs Debian's python3-pymongo, and the variable MONGO_ADDRESS, as HOST:PORT.
name: MongoDB
target: '{{MONGO_ADDRESS}}'

config:
  connector.class: com.mongodb.kafka.connect.MongoSinkConnector
  key.converter: org.apache.kafka.connect.storage.StringConverter
  value.converter: org.apache.kafka.connect.json.JsonConverter
  value.converter.schemas.enable: false
  # Without directConnection, the driver would find a replica set's own addresses and pass the relay by.
  connection.uri: 'mongodb://{{TARGET}}/?directConnection=true&serverSelectionTimeoutMS=5000'
  database: conformance
  document.id.strategy: com.mongodb.kafka.connect.sink.processor.id.strategy.ProvidedInValueStrategy

records:
  good: '{"_id": {{ID}}, "version": {{VERSION}}, "amount": 100}'
  bad:
    # It breaks the collection's validator.
    - '{"_id": {{ID}}, "version": {{VERSION}}, "amount": -100}'
    - This is not JSON.
  # The server's error quotes the amount, and so has the words of an outage.
  looks-like-outage: '{"_id": {{ID}}, "version": {{VERSION}}, "amount": "Connection refused"}'

commands:
  prepare: |
    /usr/bin/python3 -c "
    import pymongo
    database = pymongo.MongoClient('$MONGO_ADDRESS').conformance
    database.create_collection('$TOPIC', validator={'amount': {'\$gte': 0}})"
  read: |
    /usr/bin/python3 -c "
    import pymongo
    for document in pymongo.MongoClient('$MONGO_ADDRESS').conformance['$TOPIC'].find():
        print(document['_id'], document['version'])"
  clean: |
    /usr/bin/python3 -c "
    import pymongo
    pymongo.MongoClient('$MONGO_ADDRESS').conformance['$TOPIC'].drop()"

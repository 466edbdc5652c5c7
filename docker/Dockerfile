# Images made from the archives that `mvn package` leaves. Build from the project's root:
#   docker build -f docker/Dockerfile -t sidetrack-worker .
ARG KAFKA_VERSION=4.4.0

FROM busybox:1.37 AS archives
COPY target/components/packages/sidetrack-kafka-connect-sidetrack-*.zip /plugin.zip
COPY target/sidetrack-cli-*.zip /cli.zip
RUN unzip -q /plugin.zip && mv /sidetrack-kafka-connect-sidetrack-* /plugin \
 && unzip -q /cli.zip && mv /sidetrack-cli-* /cli

FROM maven:3.9-eclipse-temurin-17 AS debezium
RUN mvn -B -q dependency:unpack -DoutputDirectory=/plugins \
    -Dartifact=io.debezium:debezium-connector-jdbc:3.5.0.Final:tar.gz:plugin

FROM eclipse-temurin:21-jre AS cli
COPY --from=archives /cli /opt/sidetrack
USER 65534
ENTRYPOINT ["/opt/sidetrack/bin/sidetrack"]

FROM apache/kafka:${KAFKA_VERSION} AS base
COPY --from=archives /plugin /opt/plugins/sidetrack
COPY docker/worker.properties /etc/sidetrack/worker.properties
EXPOSE 8083
CMD ["/opt/kafka/bin/connect-distributed.sh", "/etc/sidetrack/worker.properties"]

FROM base AS worker-with-debezium
COPY --from=debezium /plugins /opt/plugins

# The default target. Add your sinks under /opt/plugins.
FROM base AS worker

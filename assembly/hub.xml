<?xml version="1.0" encoding="UTF-8"?>
<!-- The plugin, laid out as Confluent Hub expects. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>hub</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>manifest.json</source>
      <filtered>true</filtered>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.build.directory}/plugin/${project.build.finalName}.jar</source>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>assembly/logo.svg</source>
      <outputDirectory>assets</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>config</directory>
      <outputDirectory>etc</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
  <componentDescriptors>
    <componentDescriptor>assembly/doc.xml</componentDescriptor>
  </componentDescriptors>
</assembly>

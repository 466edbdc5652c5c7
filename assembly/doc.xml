<?xml version="1.0" encoding="UTF-8"?>
<!-- The doc folder of both archives. -->
<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <fileSets>
    <fileSet>
      <directory>${project.basedir}</directory>
      <outputDirectory>doc</outputDirectory>
      <includes>
        <include>LICENSE</include>
        <include>README.md</include>
        <include>THIRD-PARTY.md</include>
        <include>docs/**</include>
      </includes>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
</component>

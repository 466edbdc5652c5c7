<?xml version="1.0" encoding="UTF-8"?>
<!-- The CLI, with all that it needs but a JRE. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>cli</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>bin/sidetrack</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${project.build.directory}/sbom.cdx.json</source>
      <outputDirectory>doc</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.build.directory}/sidetrack.bash</source>
      <outputDirectory>completion</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
    </dependencySet>
  </dependencySets>
  <componentDescriptors>
    <componentDescriptor>assembly/doc.xml</componentDescriptor>
  </componentDescriptors>
</assembly>

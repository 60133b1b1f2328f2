<?xml version="1.0" encoding="UTF-8"?>
<!-- The formats that shared-mime-info does not know yet. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="model/step">
    <comment>STEP model</comment>
    <glob pattern="*.step"/>
    <glob pattern="*.stp"/>
  </mime-type>
  <mime-type type="model/vnd.collada+xml">
    <comment>COLLADA model</comment>
    <glob pattern="*.dae"/>
  </mime-type>
  <mime-type type="model/x-ply">
    <comment>PLY model</comment>
    <glob pattern="*.ply"/>
  </mime-type>
  <mime-type type="model/x-off">
    <comment>OFF model</comment>
    <glob pattern="*.off"/>
  </mime-type>
  <mime-type type="model/x-fbx">
    <comment>FBX model</comment>
    <glob pattern="*.fbx"/>
  </mime-type>
</mime-info>

<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/unskew">
    <file>page.css</file>
  </gresource>
</gresources>

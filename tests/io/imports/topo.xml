<system version="1">
  <cpu numaid="0" arch="x86_64">
    <pci busid="0000:10:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="16">
      <pci busid="0000:11:00.0" class="0x060400" link_speed="16.0 GT/s PCIe" link_width="8">
        <pci busid="0000:12:00.0" class="0x030200" device="0x20b5" link_speed="16.0 GT/s PCIe" link_width="16">
          <gpu dev="1" sm="80" rank="1">
            <nvlink target="0000:90:00.0" count="12" tclass="0x030200"/>
          </gpu>
        </pci>
      </pci>
      <pci busid="0000:13:00.0" class="0x020700" link_speed="16.0 GT/s PCIe" link_width="16">
        <nic><net name="mlx5_0" dev="0" speed="200000"/></nic>
      </pci>
    </pci>
    <nic><net name="eno1" dev="1" speed="10000"/><net name="docker0" dev="2" speed="400000"/></nic>
  </cpu>
  <cpu numaid="1" arch="x86_64">
    <pci busid="0000:90:00.0" class="0x030200" device="0x20b5" link_speed="16.0 GT/s PCIe" link_width="16">
      <gpu dev="0" sm="80" rank="0">
        <nvlink target="0000:12:00.0" count="12" tclass="0x030200"/>
      </gpu>
    </pci>
  </cpu>
</system>

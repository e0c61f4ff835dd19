/* QEMU's MPS2 AN386. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 512K
  RAM  (rw)  : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  .bss : { bss_start = .; *(.bss*) *(COMMON) bss_end = .; } > RAM
  data_source = LOADADDR(.data);
  end = bss_end; /* where the heap that printf uses starts */
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}

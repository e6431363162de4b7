"""Image files, built from the published layouts. They hold no logic."""

import gzip
import json
import struct
import uuid

PAC_SHELL = "69528db6eb31577a8c3668f9faa081f6"
OTHER_SHELL = "ce48969398f05f33946d560708be108a"
AFU = "d8424dc4a4a3c413f89e433683f9040b"
U280 = "xilinx_u280_gen3x16_xdma_base_1"


def gbs(payload: bytes = b"bits", shell: str = PAC_SHELL, afu: str = AFU) -> bytes:
    metadata = json.dumps({"version": 1, "afu-image": {
        "interface-uuid": str(uuid.UUID(shell)).upper(), "magic-no": 488605312,
        "accelerator-clusters": [{"name": "fft", "accelerator-type-uuid": str(uuid.UUID(afu))}]}})
    return b"XeonFPGA\xb7GBSv001" + struct.pack("<I", len(metadata)) + metadata.encode() + payload


def signed(content: bytes, kind: int = 2, operation: int = 0) -> bytes:
    """PACSign's two blocks. Kind 2 is an accelerator, and operation 0 an update."""
    return (struct.pack("<IIBB", 0xB6EAFD19, len(content), kind, operation).ljust(128, b"\0")
            + struct.pack("<I", 0xF27F28D7).ljust(896, b"\0") + content)


def elf(name: bytes, content: bytes) -> bytes:
    names = b"\0.shstrtab\0" + name + b"\0"
    table = 64 + len(names) + len(content)
    header = b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 1, 0, 1, 0, 0, table, 0, 64, 0, 0, 64, 3, 1)
    sections = [(0, 0, 0, 0), (1, 3, 64, len(names)), (11, 1, 64 + len(names), len(content))]
    return header + names + content + b"".join(
        struct.pack("<IIQQQQIIQQ", label, kind, 0, 0, offset, size, 0, 0, 1, 0)
        for label, kind, offset, size in sections)


def aocx(inner: bytes | None = None, packed: bytes | None = None) -> bytes:
    packed = packed or gzip.compress(inner or gbs(), mtime=0)
    return elf(b".acl.fpga.bin", elf(b".acl.gbs.gz", packed))


def executable(inner: bytes) -> bytes:
    """As oneAPI's compiler links an .aocx into a host program."""
    return elf(b"__CLANG_OFFLOAD_BUNDLE__sycl-spir64_fpga", inner)


def xclbin(image_id: str = "ab" * 16, platform: str = U280, mode: int = 1, kind: int = 0,
           bits: bytes = b"bits") -> bytes:
    xml = (b"<project><platform><device><core><kernel name='k'/></core></device></platform>"
           b"</project>")  # xrt-smi loads no file without a kernel
    header = bytearray(456)
    struct.pack_into("<8si", header, 0, b"xclbin2", -1)
    struct.pack_into("<Q", header, 304, 536 + len(xml) + len(bits))
    struct.pack_into("<H", header, 332, mode)
    struct.pack_into("<64s16s", header, 352, platform.encode(), bytes.fromhex(image_id))
    struct.pack_into("<I", header, 448, 2)
    return (bytes(header) + struct.pack("<I20sQQ", kind, b"", 536 + len(xml), len(bits))
            + struct.pack("<I20sQQ", 2, b"", 536, len(xml)) + xml + bits)

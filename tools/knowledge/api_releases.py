"""The releases whose headers api_changes.py compares, and how to fetch them.

Each table maps a version, as people write it, to a pinned package, oldest first: `name=version=build`
is a conda-forge package for linux-64, `name==version` a PyPI wheel.

Usage: `fetch(pin, cache)` returns the package's headers and a line that identifies the package.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

PYTHON = {
    "2.7": "python=2.7.15=h5a48372_1011_cpython",
    "3.5": "python=3.5.5=h5001a0f_2",
    "3.6": "python=3.6.15=hb7a2778_0_cpython",
    "3.7": "python=3.7.12=hb7a2778_100_cpython",
    "3.8": "python=3.8.20=h4a871b0_2_cpython",
    "3.9": "python=3.9.23=hc30ae73_0_cpython",
    "3.10": "python=3.10.22=h267e890_0_cpython",
    "3.11": "python=3.11.17=h5f976f7_2_cpython",
    "3.12": "python=3.12.15=h5f976f7_2_cpython",
    "3.13": "python=3.13.16=hf47f18c_102_cp313",
    "3.14": "python=3.14.8=hcd007b5_102_cp314",
    "3.15": "python=3.15.1=h6e52b48_100_cp315",
}
NUMPY = {
    "1.13": "numpy=1.13.3=py27_blas_openblash1522bff_1201",
    "1.14": "numpy=1.14.6=py38h95a1406_1201",
    "1.15": "numpy=1.15.4=py27h8b7e671_1002",
    "1.16": "numpy=1.16.6=py36h2aa4a07_0",
    "1.17": "numpy=1.17.5=py37haa41c4c_1",
    "1.18": "numpy=1.18.5=py37h8960a57_0",
    "1.19": "numpy=1.19.5=py37h3e96413_3",
    "1.20": "numpy=1.20.3=py39hd249d9e_2",
    "1.21": "numpy=1.21.6=py310h45f3432_0",
    "1.22": "numpy=1.22.4=py39hc58783e_0",
    "1.23": "numpy=1.23.5=py311h7d28db0_0",
    "1.24": "numpy=1.24.4=py39h129f8d9_0",
    "1.25": "numpy=1.25.2=py39h129f8d9_0",
    "1.26": "numpy=1.26.4=py311h64a7726_0",
    "2.0": "numpy=2.0.2=py312h58c1407_1",
    "2.1": "numpy=2.1.3=py312h58c1407_0",
    "2.2": "numpy=2.2.6=py311h5d046bc_0",
    "2.3": "numpy=2.3.5=py313hfc84e54_1",
    "2.4": "numpy=2.4.6=py312h33ff503_0",
    "2.5": "numpy=2.5.5=py314hd3a7d6b_0",
}
NODE = {
    "4": "nodejs=4.5.0=0",
    "6": "nodejs=6.13.1=0",
    "8": "nodejs=8.10.0=0",
    "9": "nodejs=9.11.1=0",
    "10": "nodejs=10.22.0=hf5d1a2b_0",
    "11": "nodejs=11.14.0=he1b5a44_1",
    "12": "nodejs=12.22.6=h8b53aa1_0",
    "13": "nodejs=13.13.0=hf5d1a2b_0",
    "14": "nodejs=14.20.1=h96d913c_1",
    "15": "nodejs=15.14.0=h92b4a50_0",
    "16": "nodejs=16.20.2=hc19f0b3_3",
    "17": "nodejs=17.9.0=h8839609_0",
    "18": "nodejs=18.20.5=hc38da69_3",
    "20": "nodejs=20.20.2=h44b80ee_0",
    "22": "nodejs=22.22.3=h273caaf_0",
    "24": "nodejs=24.16.0=h3d65ac4_0",
    "25": "nodejs=25.8.2=he4ff34a_0",
    "26": "nodejs=26.10.0=ha5cdc1e_0",
}
OPENSSL = {
    "1.0.2": "openssl=1.0.2u=h516909a_0",
    # conda-forge has no 1.1.0; this Node.js release ships its headers.
    "1.1.0": "nodejs=10.8.0=hf484d3e_1001",
    "1.1.1": "openssl=1.1.1w=hd590300_0",
    "3.0": "openssl=3.0.20=h35e630c_0",
    "3.1": "openssl=3.1.8=h7b32b05_0",
    "3.2": "openssl=3.2.6=h26f9b46_0",
    "3.3": "openssl=3.3.7=h35e630c_0",
    "3.4": "openssl=3.4.5=h35e630c_0",
    "3.5": "openssl=3.5.9=h781a0a9_0",
    "3.6": "openssl=3.6.5=h781a0a9_0",
    "4.0": "openssl=4.0.1=h35e630c_0",
}
FFMPEG = {
    "2.8": "ffmpeg=2.8.6=hf82bc7d_7",
    "3.2": "ffmpeg=3.2.4=2",
    "3.4": "ffmpeg=3.4.2=hf82bc7d_2",
    "4.0": "ffmpeg=4.0.2=ha0c5888_2",
    "4.1": "ffmpeg=4.1.3=h167e202_0",
    "4.2": "ffmpeg=4.2.3=h167e202_0",
    "4.3": "ffmpeg=4.3.2=h37c90e5_3",
    "4.4": "ffmpeg=4.4.2=gpl_hdf48244_113",
    "5.0": "ffmpeg=5.0.1=gpl_ha70255f_105",
    "5.1": "ffmpeg=5.1.2=gpl_hf01f75b_112",
    "6.0": "ffmpeg=6.0.1=gpl_h334edf3_100",
    "6.1": "ffmpeg=6.1.2=gpl_hdfc89ed_706",
    "7.0": "ffmpeg=7.0.2=gpl_h8657690_705",
    "7.1": "ffmpeg=7.1.1=gpl_hbbdf940_911",
    "8.0": "ffmpeg=8.0.1=gpl_hcddb375_914",
    "8.1": "ffmpeg=8.1.2=gpl_hc1c51de_908",
    "9.0": "ffmpeg=9.0.2=gpl_h2f7cf13_903",
}
# From 22 on, protobuf names a release by the middle number of its C++ version.
PROTOBUF = {
    "3.5": "libprotobuf=3.5.2=hd28b015_1",
    "3.6": "libprotobuf=3.6.1=hdbcaa40_1001",
    "3.7": "libprotobuf=3.7.1=h8b12597_0",
    "3.8": "libprotobuf=3.8.0=h8b12597_0",
    "3.9": "libprotobuf=3.9.2=h8b12597_0",
    "3.10": "libprotobuf=3.10.1=h8b12597_0",
    "3.11": "libprotobuf=3.11.4=h8b12597_0",
    "3.12": "libprotobuf=3.12.4=h8b12597_0",
    "3.13": "libprotobuf=3.13.0.1=h8b12597_0",
    "3.14": "libprotobuf=3.14.0=h780b84a_0",
    "3.15": "libprotobuf=3.15.8=h780b84a_1",
    "3.16": "libprotobuf=3.16.0=h780b84a_0",
    "3.17": "libprotobuf=3.17.2=h780b84a_1",
    "3.18": "libprotobuf=3.18.3=h6239696_0",
    "3.19": "libprotobuf=3.19.6=h3eb15da_0",
    "3.20": "libprotobuf=3.20.3=h3eb15da_0",
    "3.21": "libprotobuf=3.21.12=hfc55251_2",
    "23": "libprotobuf=4.23.4=hf27288f_6",
    "24": "libprotobuf=4.24.4=hf27288f_0",
    "25": "libprotobuf=4.25.3=hd5b35b9_1",
    "26": "libprotobuf=5.26.1=h08a7969_0",
    "27": "libprotobuf=5.27.5=h5b01275_2",
    "28": "libprotobuf=5.28.3=h6128344_1",
    "29": "libprotobuf=5.29.3=h7460b1f_3",
    "31": "libprotobuf=6.31.1=hfb7daa7_5",
    "32": "libprotobuf=6.32.1=h80bdb20_1",
    "33": "libprotobuf=6.33.5=h538a264_2",
    "34": "libprotobuf=7.34.1=h6eeba95_2",
    "35": "libprotobuf=7.35.1=h622638d_3",
}
CUDA = {
    "11.7": "nvidia-cuda-runtime-cu11==11.7.99",
    "11.8": "nvidia-cuda-runtime-cu11==11.8.89",
    "12.0": "nvidia-cuda-runtime-cu12==12.0.146",
    "12.1": "nvidia-cuda-runtime-cu12==12.1.105",
    "12.2": "nvidia-cuda-runtime-cu12==12.2.140",
    "12.3": "nvidia-cuda-runtime-cu12==12.3.101",
    "12.4": "nvidia-cuda-runtime-cu12==12.4.127",
    "12.5": "nvidia-cuda-runtime-cu12==12.5.82",
    "12.6": "nvidia-cuda-runtime-cu12==12.6.77",
    "12.8": "nvidia-cuda-runtime-cu12==12.8.90",
    "12.9": "nvidia-cuda-runtime-cu12==12.9.79",
    "13.0": "nvidia-cuda-runtime==13.0.96",
    "13.1": "nvidia-cuda-runtime==13.1.80",
    "13.2": "nvidia-cuda-runtime==13.2.86",
    "13.3": "nvidia-cuda-runtime==13.3.29",
    "13.4": "nvidia-cuda-runtime==13.4.92",
    "13.5": "nvidia-cuda-runtime==13.5.76",
}

HEADER_SUFFIXES = (".h", ".hpp", ".inc")


@dataclass(frozen=True)
class Package:
    """The headers of one package, by their path inside it."""

    identity: str
    headers: dict[str, str]


def fetch(pin: str, cache: Path) -> Package:
    """Return a package's headers, downloading it unless `cache` has them."""
    stored = cache / f"{pin.replace('=', '_')}.json"
    if not stored.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as name:
            scratch = Path(name)
            package = _fetch_wheel(pin, scratch) if "==" in pin else _fetch_conda(pin, scratch, cache)
            partial = scratch / "headers.json"
            partial.write_text(json.dumps([package.identity, package.headers]), encoding="utf-8")
            partial.replace(stored)
    identity, headers = json.loads(stored.read_text(encoding="utf-8"))
    return Package(identity, headers)


def _is_header(path: str) -> bool:
    return path.endswith(HEADER_SUFFIXES) and "/include/" in f"/{path}"


def _fetch_conda(pin: str, scratch: Path, cache: Path) -> Package:
    packages = scratch / "packages"
    packages.mkdir()
    # Only the channel index outlives the download: the unpacked packages would take gigabytes.
    index = cache.resolve() / "index"
    index.mkdir(exist_ok=True)
    (packages / "cache").symlink_to(index)
    command = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--download-only"]
    command += ["--platform", "linux-64", "--override-channels", "--channel", "conda-forge"]
    command += ["--prefix", str(scratch / "prefix"), pin]
    subprocess.run(command, check=True, env={**os.environ, "CONDA_PKGS_DIRS": str(packages)})
    (record_path,) = packages.rglob(f"{pin.replace('=', '-')}/info/repodata_record.json")
    record = json.loads(record_path.read_text(encoding="utf-8"))
    root = record_path.parent.parent
    headers = {
        relative: path.read_text(encoding="latin-1")
        for path in sorted(root.rglob("*"))
        if _is_header(relative := path.relative_to(root).as_posix()) and path.is_file()
    }
    return Package(f"{pin.replace('=', ' ')} {record['sha256']}", headers)


def _fetch_wheel(pin: str, scratch: Path) -> Package:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    for platform in ("manylinux1_x86_64", "manylinux2014_x86_64", "manylinux_2_28_x86_64"):
        command += ["--platform", platform]
    subprocess.run([*command, "--disable-pip-version-check", "--dest", str(scratch), pin], check=True)
    (wheel,) = scratch.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        paths = sorted(filter(_is_header, archive.namelist()))
        headers = {path: archive.read(path).decode("latin-1") for path in paths}
    build = wheel.stem.split("-", 2)[2]
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    return Package(f"{pin.replace('==', ' ')} {build} {digest}", headers)

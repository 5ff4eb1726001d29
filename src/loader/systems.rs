//! The libraries that a system brings, for when its files are not at hand.

use crate::text::{base_name, starts_with_any};

/// By the part of the soname before `.so`.
const GLIBC: &str =
    "libc libm libdl librt libpthread libutil libresolv libanl libmvec libnsl libcrypt libBrokenLocale";

/// What manylinux and musllinux wheels may leave to the system, apart from the C library.
const LINUX: &str = "libgcc_s libstdc++ libatomic libz libexpat libX11 libXext libXrender libICE libSM libGL libxcb \
    libglib-2.0 libgobject-2.0 libgthread-2.0";

/// The libraries in `/usr/lib` of macOS that programs reach through a run path or a fallback.
const MACOS: &str =
    "libSystem.B.dylib libc++.1.dylib libc++abi.dylib libobjc.A.dylib libz.1.dylib libiconv.2.dylib";

/// Windows takes these from its own folder, whatever lies beside the program.
const KNOWN_DLLS: &str = "advapi32 clbcatq combase comdlg32 coml2 difxapi gdi32 gdiplus imagehlp imm32 kernel32 kernelbase \
    msctf msvcrt normaliz nsi ntdll ole32 oleaut32 psapi rpcrt4 sechost setupapi shcore shell32 shlwapi user32 wldap32 ws2_32";

const WINDOWS: &str = "aclui activeds authz avicap32 avifil32 avrt bcrypt bcryptprimitives bluetoothapis bthprops cabinet \
    cfgmgr32 cldapi clusapi comctl32 coremessaging credui crypt32 cryptbase cryptnet cryptsp cryptui d2d1 d3d8 d3d9 d3d10 \
    d3d10_1 d3d11 d3d12 d3dcompiler_47 dbgcore dbgeng dbghelp dcomp ddraw dhcpcsvc dhcpcsvc6 dinput dinput8 directml dnsapi \
    dsound dsrole dwmapi dwrite dxcore dxgi dxva2 esent evr faultrep fltlib fontsub fwpuclnt glu32 hid httpapi icu icuin \
    icuuc iphlpapi ksuser ktmw32 logoncli lz32 magnification mf mfcore mfplat mfplay mfreadwrite mfsensorgroup mmdevapi mpr \
    mprapi msacm32 mscms mscoree msdmo msi msimg32 msvcp_win msvcp60 msvfw32 mswsock ncrypt netapi32 netutils newdev \
    ntdsapi odbc32 odbccp32 oleacc oledlg opengl32 pdh powrprof propsys qwave quartz rasapi32 rstrtmgr samcli secur32 \
    sensapi sfc shfolder slc snmpapi srvcli sspicli tbs tdh ucrtbase uiautomationcore urlmon userenv usp10 uxtheme version \
    virtdisk webauthn websocket wer wevtapi win32u winbio windowscodecs winhttp wininet winmm winscard winspool winsta \
    wintrust winusb wkscli wlanapi wldp wmvcore wsock32 wtsapi32 xinput1_4 xinput9_1_0 xmllite \
    advpack amsi apphelp atl bcp47langs cscapi cryptxml d3d11on12 d3d8thk davclnt dciman32 deviceaccess devobj dhcpsapi \
    dpapi drt eappcfg efswrt elscore fwpolicyiomgr gpapi hlink hnetcfg ieframe inkobjcore iscsidsc loadperf \
    mapi32 mfsrcsnk mlang msdelta msdrm mshtml mspatcha msports mssign32 msvcirt msxml6 ndfapi netprofm ninput ntmarta \
    ntshrui olepro32 p2p peerdist prntvpt profapi rasdlg resutils riched20 rometadata rtutils rtworkq scarddlg schannel srclient \
    sti sxs t2embed tapi32 traffic twinapi uianimation vssapi wcmapi wdsclientapi webservices wecapi wiaservc wimgapi \
    winhvemulation winhvplatform winml wintypes wmi wofutil wpdshext wscapi wsdapi wsmsvc wsnmp32 xaudio2_8 xaudio2_9 xolehlp \
    xpsprint";

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|own| own == name)
}

/// The name of a library without its folder, version and extension, in lower case for a DLL.
pub(crate) fn stem(name: &str) -> String {
    let name = base_name(name);
    let lower = name.to_ascii_lowercase();
    match [".dll", ".drv", ".exe", ".cpl"].iter().find_map(|extension| lower.strip_suffix(extension)) {
        Some(stem) => stem.into(),
        None if name.ends_with(".dylib") => name.split('.').next().unwrap_or(name).into(),
        None => name.split(".so").next().unwrap_or(name).into(),
    }
}

pub(crate) fn is_linux_loader(name: &str) -> bool {
    starts_with_any(base_name(name), &["ld-linux", "ld64.so", "ld.so.", "ld-musl-"])
}

pub(crate) fn is_part_of_libc(name: &str) -> bool {
    lists(GLIBC, &stem(name)) || is_linux_loader(name) || name.starts_with("libc.musl-")
}

pub(crate) fn is_in_every_linux(name: &str) -> bool {
    is_part_of_libc(name) || lists(LINUX, &stem(name))
}

pub(super) fn is_in_usr_lib_of_macos(path: &str) -> bool {
    path.starts_with("/usr/lib/swift/libswift")
        || path.strip_prefix("/usr/lib/").is_some_and(|name| lists(MACOS, name))
}

pub(super) fn is_known_dll(name: &str) -> bool {
    lists(KNOWN_DLLS, &stem(name))
}

pub(super) fn is_in_windows(name: &str) -> bool {
    is_known_dll(name) || lists(WINDOWS, &stem(name))
}

/// API sets and side-by-side assemblies, which are no files in the system's folder.
pub(super) fn is_virtual_dll(name: &str) -> bool {
    let stem = stem(name);
    starts_with_any(&stem, &["api-ms-", "ext-ms-"])
        || lists("comctl32 gdiplus msvcr80 msvcp80 msvcr90 msvcp90", &stem)
}

/// Installed with the Visual C++ Redistributable, which most Windows machines have and none must.
pub(crate) fn is_visual_cpp_runtime(name: &str) -> bool {
    pattern!(r"^(?:vcruntime|msvc[pr]|vcomp|concrt|vccorlib|mfc)1[0-4]0u?(?:_[a-z_]+|_\d)?$")
        .is_match(&stem(name))
}

/// Installed with a GPU's driver, and never to be bundled.
pub(crate) fn is_from_gpu_driver(name: &str) -> bool {
    let stem = stem(name);
    lists("libcuda libnvcuvid libnvoptix nvcuda nvcuvid nvml nvapi64 nvencodeapi64 opencl vulkan-1", &stem)
        && !name.ends_with(".dylib")
        || stem.starts_with("libnvidia-")
}

"""Usage: test_cli.py BUILD_DIR [unittest's options]

Runs the command as a user does. It is in Python for a strict reader of JSON and UTF-8 that is not ours.
"""

import json
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).parents[3]
KERNEL = 'extern "C" __global__ void answer(int *x) { *x = 42; }\n'
# A quote, a backslash, controls, a true letter, then a lone, a cut, an overlong and a surrogate sequence.
ODD = os.fsdecode(b'a"b\\c\n\x01 \xc3\xa9 \xff \xe2\x82 \xc0\xaf \xed\xa0\x80')
ODD_IN_JSON = 'a"b\\c\n\x01 é ? ?? ?? ???'.replace("?", "\ufffd")
needs_plugin = unittest.skipUnless((BUILD / "lib/cuseam/cuseam-cuda.so").exists(), "the plugin is not built")


class Command(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name).resolve()
        self.folder = self.root / "work"
        self.folder.mkdir()
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("CUSEAM_")}
        self.env["CUSEAM_CACHE_DIR"] = str(self.root / "cache")
        self.env["CUSEAM_DRIVER"] = str(self.root / "no-driver.so")

    def use_fake(self, settings="", library="cuda-13.0/libcuda.so.1"):
        self.env["CUSEAM_DRIVER"] = str(BUILD / "lib/fake" / library)
        self.env["CUSEAM_FAKE"] = settings

    def run_cuseam(self, *arguments, code=0, stdout=subprocess.PIPE, **options):
        done = subprocess.run(
            [BUILD / "bin/cuseam", *arguments],
            cwd=self.folder,
            env=self.env,
            stdout=stdout,
            stderr=subprocess.PIPE,
            timeout=120,
            **options,
        )
        done.out = (done.stdout or b"").decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, code, done.out + done.err)
        self.assertNotIn("Sanitizer", done.err)  # its exit code is 1 too
        return done

    def run_json(self, *arguments, code=0, **options):
        document = json.loads(self.run_cuseam(*arguments, "--json", code=code, **options).stdout.decode())
        self.assertEqual(document["status"] == "CUSEAM_OK", code == 0)
        self.assertEqual(document["error"] == "", code == 0)
        return document


class Usage(Command):
    def test_help_covers_each_command(self):
        overview = self.run_cuseam("--help").out
        for name in ("info", "compile", "selftest", "cache"):
            self.assertIn(f"cuseam {name} ", overview)
            self.assertIn(f"Usage: cuseam {name} ", self.run_cuseam(name, "--help").out)

    def test_version_is_the_librarys(self):
        self.assertEqual(self.run_cuseam("--version").out, f"cuseam {self.run_json('info')['version']}\n")

    def test_wrong_usage_exits_with_2_and_names_the_mistake(self):
        for arguments, text in (
            ([], "no command"),
            (["inf"], 'unknown command "inf"'),
            (["info", "--ptx"], 'unknown option "--ptx"'),
            (["info", "--json=1"], "takes no value"),
            (["info", "more"], 'unexpected argument "more"'),
            (["compile"], "needs a FILE"),
            (["compile", "a.cu", "b.cu"], '"b.cu"'),
            (["compile", "a.cu", "--arch"], "--arch needs a value"),
            (["compile", "a.cu", "--arch="], "--arch needs a value"),
            (["compile", "a.cu", "-o", "--ptx"], "-o needs a value"),
            (["compile", "a.cu", "-oa", "-ob"], "twice"),
            (["compile", "a.cu", "-o", "-", "--json"], "standard output"),
            (["compile", "a.cu", "-X"], "-X needs a value"),
            (["compile", "a.cu", "--fatbin"], "needs --arch"),
            (["compile", "a.cu", "-o", "-", "--depfile", "d"], "name of an output"),
            (["selftest", "--device"], "needs a value"),
            (["cache"], "clear"),
            (["cache", "purge"], '"purge"'),
        ):
            with self.subTest(arguments):
                self.assertIn(text, self.run_cuseam(*arguments, code=2).err)

    def test_wrong_usage_is_json_too_whatever_the_bytes(self):
        self.assertIn(ODD_IN_JSON, self.run_json("info", ODD, code=2)["error"])

    def test_a_failed_write_is_reported(self):
        with open("/dev/full", "wb") as full:
            self.assertIn("No space left", self.run_cuseam("info", code=1, stdout=full).err)
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as closed:
            for arguments in (["--help"], ["selftest", "--device=host"]):
                self.assertIn("Broken pipe", self.run_cuseam(*arguments, code=1, stdout=closed).err)


class Info(Command):
    def test_with_no_plugin_says_where_it_looked(self):
        self.env["CUSEAM_PLUGIN_PATH"] = str(self.folder)
        self.assertRegex(self.run_cuseam("info").out, f"No GPU can be used.*\n.*{self.folder}")
        info = self.run_json("info")
        self.assertEqual((info["gpu"], info["plugins"], info["compilers"]), ("", [], []))
        self.assertEqual([device["selector"] for device in info["devices"]], ["host"])
        self.assertEqual(info["devices"][0]["capabilities"]["kernels"], "absent")

    def test_lists_a_rejected_plugin_with_its_reason(self):
        folder = self.folder / ODD
        folder.mkdir()
        (folder / "cuseam-broken.so").write_text("not a library")
        self.env["CUSEAM_PLUGIN_PATH"] = str(folder)
        (plugin,) = self.run_json("info")["plugins"]
        self.assertEqual(plugin["path"], f"{self.folder}/{ODD_IN_JSON}/cuseam-broken.so")
        self.assertTrue(plugin["reason"] and not plugin["usable"])
        self.assertIn("not usable: ", self.run_cuseam("info").out)

    @needs_plugin
    def test_names_each_cause_of_a_missing_gpu(self):
        for settings, library, status in (
            ("", "absent.so", "NO_DRIVER"),
            ("", "cuda-stub/libcuda.so", "DRIVER_STUB"),
            ("", "cuda-11.8/libcuda.so.1", "DRIVER_TOO_OLD"),
            ("init=803", "cuda-13.0/libcuda.so.1", "DRIVER_MISMATCH"),
            ("gpus=0", "cuda-13.0/libcuda.so.1", "NO_DEVICE"),
        ):
            with self.subTest(status):
                self.use_fake(settings, library)
                info = self.run_json("info")
                (plugin,) = (plugin for plugin in info["plugins"] if plugin["name"] == "cuda")
                self.assertEqual((plugin["usable"], plugin["status"]), (False, f"CUSEAM_ERROR_{status}"))
                self.assertIn(plugin["reason"], info["no_gpu_reason"])
                self.assertEqual(self.run_cuseam("info").out.count(plugin["reason"]), 1)

    @needs_plugin
    def test_lists_gpus_with_uuids_that_select_them(self):
        self.use_fake("gpus=2")
        info = self.run_json("info")
        self.assertEqual((info["gpu"], info["no_gpu_reason"]), ("cuda:0", ""))
        self.assertEqual([device["selector"] for device in info["devices"]], ["cuda:0", "cuda:1", "host"])
        self.assertEqual(info["devices"][1]["capabilities"]["kernels"], "native")
        self.assertRegex(self.run_cuseam("selftest", "--device", info["devices"][1]["uuid"]).out, "^cuda:1: ")
        self.assertIn("A GPU is ready: cuda:0", self.run_cuseam("info").out)

    @needs_plugin
    def test_says_why_there_is_no_compiler(self):
        self.env["CUSEAM_NVRTC"] = str(self.root / "no-nvrtc.so")
        self.assertIn("no-nvrtc.so", self.run_json("info")["no_compiler_reason"])
        self.assertRegex(self.run_cuseam("info").out, "none can be used: .*CUSEAM_NVRTC")

    def test_the_manual_names_every_key(self):
        def keys(value):
            if isinstance(value, list):
                return {key for item in value for key in keys(item)}
            if not isinstance(value, dict):
                return set()
            return set(value) | keys([item for key, item in value.items() if key != "capabilities"])

        manual = (ROOT / "docs/command.md").read_text()
        printed = keys([self.run_json("info"), self.run_json("compile", "absent.cu", code=1)])
        self.assertEqual({key for key in printed if f"`{key}`" not in manual}, set())


class Selftest(Command):
    def test_the_host_passes_and_skips_kernels_by_name(self):
        report = self.run_cuseam("selftest").out
        self.assertIn("No GPU can be used", report)
        for line in ("passed   memory", "passed   timelines", "skipped  kernels: absent", " 0 failed"):
            self.assertIn(line, report)
        for feature in self.run_json("info")["devices"][-1]["capabilities"]:
            self.assertRegex(report, rf"(passed |skipped)  {feature}\b")

    def test_a_gpu_that_is_missing_fails(self):
        self.assertEqual(self.run_cuseam("selftest", "--device", "cuda", code=1).out, "")
        self.assertIn("nonsense", self.run_cuseam("selftest", "--device", "nonsense:x", code=1).err)

    @needs_plugin
    def test_old_and_new_drivers_pass_with_no_compiler(self):
        self.env["CUSEAM_NVRTC"] = str(self.root / "no-nvrtc.so")
        for version in ("12.0", "13.0"):
            self.use_fake("defer", f"cuda-{version}/libcuda.so.1")
            done = self.run_cuseam("selftest", "--device=cuda")
            self.assertIn("passed   kernels", done.out)
            self.assertIn("skipped  compiler", done.out)
            self.assertEqual(done.err, "")

    @needs_plugin
    def test_a_feature_that_does_not_work_fails_and_the_rest_still_runs(self):
        self.use_fake("refuse_handles")
        report = self.run_cuseam("selftest", code=1).out
        self.assertIn("FAILED   exportable_memory: ", report)
        self.assertIn("passed   kernels", report)


@needs_plugin
class WithCompiler(Command):
    missing = None

    def setUp(self):
        super().setUp()
        if WithCompiler.missing is None:
            WithCompiler.missing = self.run_json("info")["no_compiler_reason"]
        if WithCompiler.missing:
            self.skipTest(WithCompiler.missing)
        self.source = self.folder / "k.cu"
        self.source.write_text(KERNEL)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


class Compile(WithCompiler):
    def test_misses_then_hits_until_the_cache_is_cleared(self):
        first = self.run_json("compile", "k.cu", "--arch", "sm_80")
        cubin = (self.folder / "k.cubin").read_bytes()
        self.assertEqual((first["cache"], first["format"], first["arch"]), ("miss", "cubin", "sm_80"))
        self.assertEqual((cubin[:4], len(cubin)), (b"\x7fELF", first["size"]))
        self.assertEqual(self.run_json("compile", "--arch=sm_80", "k.cu")["cache"], "hit")
        self.assertEqual(self.run_cuseam("compile", "k.cu", "--arch=sm_80", "-o", "-").stdout, cubin)
        self.assertEqual(self.run_json("cache", "info")["entries"], 1)
        self.assertIn("0 entries", self.run_cuseam("cache", "clear").out)
        self.assertEqual(self.run_json("compile", "k.cu", "--arch", "sm_80")["cache"], "miss")

    def test_compiles_with_a_cache_that_cannot_be_used(self):
        self.env["CUSEAM_CACHE_DIR"] = str(self.source / "below-a-file")
        self.assertEqual(self.run_json("compile", "k.cu")["cache"], "off")
        self.assertIn("not used: ", self.run_cuseam("cache", "info").out)

    def test_the_default_target_is_the_first_gpu_or_is_named(self):
        done = self.run_cuseam("compile", "k.cu")
        self.assertRegex(done.err, "no GPU.*sm_75")
        self.assertIn("k.cubin: cubin for sm_75", done.out)
        self.use_fake("cc=86")
        self.assertEqual(self.run_json("compile", "k.cu")["arch"], "sm_86")

    def test_takes_options_joined_or_apart(self):
        for name, value in (("one", 1000), ("two too", 200)):
            (self.root / name).mkdir()
            (self.root / name / f"{name[:3]}.h").write_text(f"#define {name[:3].upper()} {value}\n")
        text = "#include <one.h>\n#include <two.h>\n" + KERNEL.replace("42", "ONE + TWO + A + B")
        (self.folder / "-k.cu").write_text(text)
        self.run_cuseam(
            "compile", "-I../one", "-I", "../two too", "-DA=30", "-D", "B=4", "--ptx", "--", "-k.cu"
        )
        ptx = (self.folder / "-k.ptx").read_text()
        self.assertIn("1234", ptx)
        self.assertNotIn("\0", ptx)

    def test_shows_warnings_and_the_whole_log_of_a_failure(self):
        self.source.write_text("__global__ void k() { int idle; }\n")
        self.assertIn("idle", self.run_cuseam("compile", "k.cu", "-o", "/dev/null").err)
        self.source.write_text("".join(f"__device__ int a{i} = {'z' * 150}_{i};\n" for i in range(60)))
        self.assertIn("k.cu(60)", self.run_cuseam("compile", "k.cu", code=1).err)
        failure = self.run_json("compile", "k.cu", code=1)
        self.assertEqual((failure["status"], failure["cache"]), ("CUSEAM_ERROR_COMPILE", "miss"))
        self.assertIn("z_59", failure["log"])
        self.assertEqual(self.files(), ["k.cu"])

    def test_json_holds_any_path(self):
        self.assertEqual(self.run_json("compile", "k.cu", "-o", ODD)["output"], ODD_IN_JSON)
        self.assertIn(ODD_IN_JSON, self.run_json("compile", ODD + ".cu", code=1)["error"])

    def test_refuses_an_unknown_architecture(self):
        for arch in ("sm_9999", "banana"):
            self.assertIn(arch, self.run_json("compile", "k.cu", "--arch", arch, code=1)["error"])

    def test_never_overwrites_the_source(self):
        (self.folder / "soft").symlink_to("k.cu")
        os.link(self.source, self.folder / "k.ptx")
        for arguments in (["k.cu", "-o", "./k.cu"], ["k.cu", "-o", "soft"], ["k.ptx", "--ptx"]):
            self.assertIn("source itself", self.run_cuseam("compile", *arguments, code=1).err)
        self.assertEqual(self.source.read_text(), KERNEL)

    def test_a_failed_write_keeps_the_old_output_and_leaves_nothing_else(self):
        def tiny_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.env["GCOV_PREFIX"] = os.devnull  # the limit would cut a coverage build's counters short
        self.run_cuseam("compile", "k.cu")
        (self.folder / "k.cubin").write_text("old")
        self.assertIn("k.cubin", self.run_json("compile", "k.cu", code=1, preexec_fn=tiny_disk)["error"])
        for output in ("/dev/full", "absent/k.cubin", "."):
            self.assertIn("cannot write", self.run_cuseam("compile", "k.cu", "-o", output, code=1).err)
        self.assertEqual(((self.folder / "k.cubin").read_text(), self.files()), ("old", ["k.cu", "k.cubin"]))


def fatbin_entries(fatbin):
    """The header and the code of each entry."""
    at = 16
    while at < len(fatbin):
        header_size, size = struct.unpack_from("<IQ", fatbin, at + 4)
        yield fatbin[at : at + header_size], fatbin[at + header_size : at + header_size + size]
        at += header_size + size


class AheadOfTime(WithCompiler):
    def tool(self, name, *arguments, code=0):
        fetched = ROOT / ".deps/cuobjdump/lib/python3.12/site-packages/nvidia/cu13/bin"
        places = [os.environ["PATH"], str(fetched), "/usr/local/cuda/bin"]
        program = shutil.which(name, path=os.pathsep.join(places)) or self.skipTest(f"{name} was not found")
        done = subprocess.run([program, *arguments], cwd=self.folder, capture_output=True, timeout=60)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout.decode()

    def test_passes_options_to_the_compiler(self):
        self.source.write_text("__global__ void k(float *x) { *x = sinf(*x) + sizeof TEXT; }\n")
        text = '-DTEXT="a b;$#\'"'
        ptx = self.run_cuseam("compile", "k.cu", "--ptx", "-X", "--use_fast_math", f"-X{text}", "-o-").out
        self.assertIn("sin.approx", ptx)
        self.assertIn("0f41000000", ptx)  # 8.0
        self.assertIn("--no-such", self.run_cuseam("compile", "k.cu", "-X", "--no-such", code=1).err)

    def test_several_architectures_give_a_cubin_each_and_ptx_for_the_newest(self):
        arguments = ("compile", "k.cu", "--arch", "sm_90", "--arch", "sm_80", "--arch=sm_90")
        made = self.run_json(*arguments)
        self.assertEqual(
            (made["output"], made["format"], made["arch"]), ("k.fatbin", "fatbin", "sm_90 sm_80")
        )
        fatbin = (self.folder / "k.fatbin").read_bytes()
        self.assertEqual((made["size"], made["cache"]), (len(fatbin), "miss"))
        self.assertEqual(self.run_json(*arguments)["cache"], "hit")
        codes = [code.rstrip(b"\0") for _, code in fatbin_entries(fatbin)]
        alone = [["--arch=sm_90"], ["--arch=sm_80"], ["--arch=sm_90", "--ptx"]]
        self.assertEqual(
            codes, [self.run_cuseam("compile", "k.cu", "-o-", *each).stdout.rstrip(b"\0") for each in alone]
        )

    def test_cuobjdump_reads_the_fatbin(self):
        self.run_cuseam("compile", "k.cu", "--arch=sm_80", "--arch=sm_90", "--arch-specific")
        listed = self.tool("cuobjdump", "--list-elf", "--list-ptx", "k.fatbin")
        self.assertEqual(re.findall(r"sm_\w+\.\w+", listed), ["sm_80.cubin", "sm_90a.cubin", "sm_90.ptx"])
        self.assertIn(".entry answer", self.tool("cuobjdump", "--dump-ptx", "k.fatbin"))
        self.assertEqual(self.tool("cuobjdump", "--dump-elf-symbols", "k.fatbin").count("STO_ENTRY"), 2)

    def test_the_headers_of_its_entries_are_those_that_the_toolkit_writes(self):
        if not self.run_json("compile", "k.cu")["compiler_version"].startswith("13."):
            self.skipTest("the toolkit is older than 13")
        numbers = ("80", "90a", "100f", "120")
        images = [f"--image3=kind=elf,sm={number},file={number}" for number in numbers]
        for number in numbers:
            self.run_cuseam("compile", "k.cu", f"--arch=sm_{number}", "-o", number)
        self.run_cuseam("compile", "k.cu", "--arch=compute_120")
        self.run_cuseam("compile", "k.cu", *(f"--arch=sm_{number}" for number in numbers))
        images.append("--image3=kind=ptx,sm=120,file=k.ptx")
        self.tool("fatbinary", "-64", "--compress=false", "--create=theirs", *images)
        ours, theirs = (
            # The toolkit drops the comments from PTX, so the sizes differ.
            [header[:8] + header[16:] for header, _ in fatbin_entries((self.folder / name).read_bytes())]
            for name in ("k.fatbin", "theirs")
        )
        self.assertEqual(ours, theirs)

    def test_a_failure_names_its_architecture_and_writes_nothing(self):
        self.source.write_text("#if __CUDA_ARCH__ == 900\n#error too new\n#endif\n" + KERNEL)
        arguments = ("compile", "k.cu", "--depfile=k.d", "--arch=sm_80")
        self.assertRegex(self.run_cuseam(*arguments, "--arch=sm_90", code=1).err, "(?s)too new.*for sm_90")
        self.assertIn('"banana" beside sm_80', self.run_cuseam(*arguments, "--arch=banana", code=1).err)
        self.assertEqual(self.files(), ["k.cu"])

    def test_a_source_gets_its_targets_own_features_where_there_are_any(self):
        for arch, used in (("sm_80", "sm_80"), ("sm_90", "sm_90a"), ("sm_90a", "sm_90a")):
            self.assertEqual(
                self.run_json("compile", "k.cu", "--arch-specific", "--arch", arch)["arch"], used
            )
        self.use_fake("cc=90")
        self.assertEqual(self.run_json("compile", "k.cu", "--arch-specific")["arch"], "sm_90a")

    def test_make_follows_the_dependency_file_whatever_the_paths(self):
        header = self.folder / "a b'c\"d$e#f;g:h=i%j" / "value.h"
        header.parent.mkdir()
        header.write_text("#define VALUE 1\n")
        self.source.write_text("#include <value.h>\n" + KERNEL)
        (self.folder / "Makefile").write_text("k.cubin: ; @echo again\ninclude k.d\n")
        for cache in ("miss", "hit"):
            made = self.run_json("compile", "k.cu", "-I", header.parent.name, "--depfile", "k.d")
            self.assertEqual(
                (made["cache"], made["files"]), (cache, ["k.cu", f"{header.parent.name}/value.h"])
            )
        self.tool("make", "--question", "k.cubin")
        later = (self.folder / "k.cubin").stat().st_mtime + 1
        os.utime(header, (later, later))
        self.tool("make", "--question", "k.cubin", code=1)
        header.unlink()
        self.assertIn("again", self.tool("make", "k.cubin"))

    def test_no_output_overwrites_an_input_or_the_other(self):
        (self.folder / "value.h").write_text("\n")
        self.source.write_text('#include "value.h"\n' + KERNEL)
        for arguments, text in (
            (["--depfile=k.cu"], "source itself"),
            (["--depfile=value.h"], "a header"),
            (["-o", "./value.h"], "a header"),
            (["--depfile=k.cubin"], "both"),
        ):
            self.assertIn(text, self.run_cuseam("compile", "k.cu", *arguments, code=1).err)
        self.assertEqual(self.files(), ["k.cu", "value.h"])


if __name__ == "__main__":
    unittest.main()

"""Launch scripts: a variable has the value that bash gives it, or the script is refused at the line to blame."""

import random
import subprocess

import pytest
import yaml

from support import PROGRAM

FLAGS = "--hidden-size 64 --num-attention-heads 8 --seq-length 64 --micro-batch-size 1 --vocab-size 1024"
LAUNCH = f"pretrain_gpt.py {FLAGS} --num-layers $N"


def imported(script, *flags):
    return subprocess.run([PROGRAM, "import", "-", *flags], input=script, capture_output=True, text=True)


def training_of(script):
    done = imported(script)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    assert "warning" not in done.stderr
    return yaml.safe_load(done.stdout)["workload"]["training"]


def by_bash(script, folder=None):
    done = subprocess.run(["bash", "-c", f"{script}\necho $N"], capture_output=True, text=True, check=True, cwd=folder)
    return int(done.stdout.split()[-1])


@pytest.mark.parametrize(
    "script",
    [
        # Arithmetic
        "N=9; let N=N*2 'N += 1' N++",
        "N=9; ((N /= 2, N <<= 1)); (( --N ))",
        "N=9; X=$((N++ + 1)); : $((N *= X > 9 ? 2 : 3))",
        "N=9; (( 0 && (N = 1) )); (( N > 3 )) && N=$[N - 010]",
        "A=2+3; N=$((A * 2 ** 2 - $A))",
        "declare -i N=9; N+=2; N=N*2",
        "N=`expr 3 \\* 4`; N=$(expr $N + 5)",
        # Parameters and arrays
        "N=9; unset N; N=${N:-2}",
        "echo ${N:=4}; : ${N:=9}",
        "N=; N=${N-9}3; N+=1",
        "M=llama-13B; M=${M#*-}; M=${M,,}; N=${M%b}; N=${N/1/2}",
        "S=(1 2 3); S[0 + 1]=7; S+=(5); N=$((S[1] + ${S[-1]} + ${#S[@]} + $S))",
        "declare -A S=([small]=2 [large]=9); K=small; N=${S[$K]}",
        "A=3; B=A; N=${!B}",
        'K=N; N=9; export "$K=4"; eval "$K=\\$((N + 1))"',
        "set -e; set -- 7 8; shift; N=$(($1 + $#))",
        # Scopes
        "two() { N=2; }\nfunction nine {\n  N=9\n}\ntwo",
        "set_it ()\n{\n  if [ $1 = a ]; then N=$2; fi\n}\nN=9; set_it a 2; set_it b 9",
        "f(){ local N=9; g; }; g() { N=8; }; N=2; f",
        "f() { N=2; return 1; N=9; }; f || N=$((N + 1))",
        "N=2; N=9 true; (N=9); { N=9; } | cat; N=9 & wait",
        "N=2; echo 9 | while read N; do :; done",
        # Conditions
        'N=9; [ -z "$1" ] && export N=2',
        "N=2; [ $N = 1 ] && { echo one; N=9; }",
        "N=2; [ $N = 1 ] &&\n  N=9",
        "N=9; MODEL=llama-7b; if [[ $MODEL == llama* && ! ( N -lt 3 || -n $X ) ]]; then N=2; fi",
        'N=2; M=llama; if [[ $M == "l*" ]] || [ $M = a -o $N -gt 2 ]; then N=9; elif (( N == 2 )); then N=3; fi',
        "case b in\n (a) N=9 ;;\n (c|b) N=2 ;&\n d) N=$((N + 1)) ;;\n *) N=9\nesac",
        # Loops
        "N=1; for k in 2 3 4; do N=$((N * k)); done",
        "N=0; for ((i = 0; i < 9; i++)); do ((i % 2)) && continue; ((i > 5)) && break; let N+=i; done",
        "N=1; while [ $N -lt 20 ]; do N=$((N * 3)); done; until ((N < 25)); do ((N--)); done",
        "N=2; while getopts n: option; do N=$OPTARG; done; for N; do :; done; L=1,5; IFS=,; for N in $L; do :; done",
        # Doubts that do not reach the job
        "N=2; if [ -f big ]; then X=9; else X=$(date); fi",
        "read N < /dev/null; N=2; [ -d . ] || exit 1",
        "if [ -f big ]; then N=2; else N=2; fi",
        "N=2; if [ -f big ]; then N=9; exit 1; fi",
        "cat <<EOF > /dev/null\nN=9 isn't set\nEOF\nN=2",
    ],
)
def test_a_script_is_followed_as_bash_runs_it(script):
    assert training_of(f"{script}\n{LAUNCH}")["model"]["layers"] == by_bash(script)


@pytest.mark.parametrize(
    "change",
    [
        "N=$(cat layers)",
        "read -r X N < layers",
        "printf -v N %d 9",
        "mapfile N < layers",
        "source sizes.sh",
        'eval "$(cat sizes)"',
        "let N*=$(nproc)",
        "((N += WORLD_SIZE))",
        "X=$((N++ + $(nproc)))",
        "[ -f big ] && N=9",
        "grep -q big config || unset N",
        'if [ "$(hostname)" = big ]; then N=9; fi',
        "case $(hostname) in big*) N=9 ;; esac",
        "for file in *.bin; do let N++; done",
        'for file in "$HOME"/*; do let N++; done',
        "S=(*.bin); N=${#S[@]}",
        "for N in {1..3}; do :; done",
        "A=2; B=2; while read line; do N=$A; A=$B; B=9; done < lines",
        "for k in 3 4; do [ -f $k ] && break; N=$k; done",
        "f() { [ -f big ] && return; N=9; }; f",
        "if [ -f big ]; then f() { N=9; }; else f() { :; }; fi; f",
        "declare -n OTHER=N; OTHER=9",
        "S=(2 9); N=${S[$(nproc)]}",
        "N=${N:1:2}",
    ],
)
def test_what_cannot_be_followed_is_refused_at_its_line(change):
    done = imported(f"N=2\n\n{change}\nM=$N; N=$((M))\n{LAUNCH}")
    assert done.returncode == 2
    assert ":3:1: --num-layers depends on this line" in done.stderr or "unset" in change
    assert training_of(f"N=2\n{change}\n{LAUNCH.replace('$N', '4')}")["model"]["layers"] == 4


@pytest.mark.parametrize(
    "shape",
    [
        'A="--lr 1 --bf16"\nif [ -d saved ]; then A="$A {}"; fi\n{} $A',
        'A=(--lr 1 --bf16)\n[ -d saved ] && A+=({})\n{} "${{A[@]}}"',
        "\nif [ -d saved ]; then\n{1} --bf16 {0}\nelse\n{1} --bf16\nfi",
    ],
)
def test_only_a_flag_in_doubt_that_bears_on_the_job_is_refused(shape):
    launch = LAUNCH.replace("$N", "2")
    assert training_of(shape.format("--load $(pwd) --finetune", launch))["precision"] == "bf16"
    assert ":2:1: --swiglu depends on this line" in imported(shape.format("--swiglu", launch)).stderr


def test_words_that_may_be_any_flags_are_refused():
    for words in ("--lr 1 $MORE", "--bf16 $MORE", "--seed=1 $MORE", "--mock-data $MORE"):
        done = imported(f"N=2\nMORE=$(cat flags)\n{LAUNCH} {words}")
        assert (done.returncode, ":2:1: " in done.stderr) == (2, True)
    assert "$EXTRA is not set" in imported(f"N=2; {LAUNCH} --bf16 $EXTRA").stderr
    training_of(f'N=2; LOG=$(date); C="{LAUNCH} --data-path 1 $(pwd) 2>&1 | tee $LOG"; bash -c "$C" > $LOG')


def test_a_count_of_nodes_in_doubt_needs_the_flag():
    script = f"N=2; NODES=1\n[ -f hosts ] && NODES=4\ntorchrun --nnodes $NODES {LAUNCH}"
    assert ":2:1: --nnodes depends on this line" in imported(script).stderr
    assert "nodes: 4" in imported(script, "--nodes", "4").stdout


def random_statement(rng, depth=0):
    name, other, number = rng.choice("NAB"), rng.choice("NAB"), rng.randint(1, 9)
    test = rng.choice(["[ -f x ]", f"(({other} % 2))", f"[ ${other} -gt {number} ]", f"[[ ${other} != {number} ]]"])
    simple = [
        f"{name}={number}",
        f"let {name}+={other}",
        f"(({name} = {other} % 7 + 1))",
        f"{name}=$(({other}++ + {number}))",
        f"{name}=${{{other}:-{number}}}",
    ]
    if depth == 2 or rng.random() < 0.5:
        return rng.choice(simple)
    one, two = random_statement(rng, depth + 1), random_statement(rng, depth + 1)
    return rng.choice(
        [
            f"if {test}; then {one}; else {two}; fi",
            f"{test} && {{ {one}; }} || {{ {two}; }}",
            f"for k in 1 2 3; do {one}; {test} && {rng.choice(['break', 'continue'])}; {two}; done",
            f"f{depth}() {{ local {name}={number}; {one}; {test} && return; {two}; }}; f{depth}",
            f"( {one} ); {two}",
        ]
    )


def test_a_random_script_is_refused_only_for_a_doubt_and_is_never_wrong(tmp_path):
    rng = random.Random(14)
    (tmp_path / "x").touch()
    (tmp_path / "without").mkdir()
    for _ in range(60):
        script = "N=1; A=2; B=3\n" + "\n".join(random_statement(rng) for _ in range(4))
        done = imported(f"{script}\n{LAUNCH}")
        if done.returncode != 0:
            assert "-f x" in script, script
            assert "depends on this line" in done.stderr, script
            continue
        layers = yaml.safe_load(done.stdout)["workload"]["training"]["model"]["layers"]
        assert layers == by_bash(script, tmp_path) == by_bash(script, tmp_path / "without"), script


def test_a_script_that_never_ends_or_is_cut_short_is_refused():
    assert "nested over" in imported(f"again() {{ again; }}\nagain\n{LAUNCH}").stderr
    doubling = "".join(f"f{level}() {{ f{level + 1}; f{level + 1}; }}\n" for level in range(30))
    assert "limit" in imported(f"{doubling}f0\n{LAUNCH}").stderr
    assert ":2:1: this is never closed by its 'fi'" in imported(f"N=2\nif true; then\n{LAUNCH}").stderr
    assert training_of(f"N=2; while true; do {LAUNCH}; sleep 9; done")["model"]["layers"] == 2

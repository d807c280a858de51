#!/bin/bash
source .venv/bin/activate
export NODES=2 GPUS=4
declare -a SHAPE=(--num-layers 4 --hidden-size $((2 ** 9)) --num-attention-heads $(expr 64 / 8))
cat > notes.txt <<- 'END'
	--num-layers 1
	END
if [ -z "${SMALL:+yes}" ]; then EXPERTS=8; elif test "$NODES" -le 1; then EXPERTS=2; else unset EXPERTS; fi
[ ! -n "$EXPERTS" ] || { MOE="--num-experts $EXPERTS --moe-router-topk 2 --expert-model-parallel-size $((EXPERTS % 3))"; }
function launch() {
  local tokens=1024
  torchrun --nnodes $NODES --nproc_per_node=$GPUS pretrain_gpt.py "${SHAPE[@]}" $MOE --seq-length $tokens \
    --micro-batch-size 1 --global-batch-size $BATCH --vocab-size 1000 --bf16 --save `pwd`/out
}
for BATCH in 8 16; do
  true && launch
done

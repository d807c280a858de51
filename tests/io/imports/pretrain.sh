#!/bin/bash
#SBATCH --nodes=2
SIZE=${1:-small}
TP=2; PP=2
: "${GPUS_PER_NODE:=8}"
case $SIZE in
  tiny|small) LAYERS=8 ;;
  *) LAYERS=80 ;;
esac
if [[ "$SIZE" == small && $TP -gt 1 ]]; then
  HIDDEN=1024
else
  HIDDEN=8192
fi
MODEL=(
  --num-layers $LAYERS --hidden-size ${HIDDEN}
  --num-attention-heads $((HIDDEN / 64))  # it's 64 wide
  # --num-experts 8
  --swiglu --ffn-hidden-size 2816 --normalization RMSNorm --disable-bias-linear
  --position-embedding-type rope --untie-embeddings-and-output-weights --vocab-size 32000
)
MODEL+=("--attention-dropout 0.0" "--hidden-dropout 0")
RUN="--seq-length 2048 --micro-batch-size 2 \
  --global-batch-size $((16 * PP)) --train-iters 1000 --lr 3e-4 --bf16"
echo "--num-layers 1 --hidden-size 1"
srun torchrun --nproc_per_node $GPUS_PER_NODE pretrain_gpt.py "${MODEL[@]}" $RUN \
  --tensor-model-parallel-size $TP --pipeline-model-parallel-size=$PP \
  --num-layers-per-virtual-pipeline-stage 2 --sequence-parallel --use-mcore-models \
  --use-distributed-optimizer --overlap-grad-reduce --recompute-activations \
  --save "$CHECKPOINTS" --save-interval 20 --enable-cuda-graph 2>&1 | tee train.log

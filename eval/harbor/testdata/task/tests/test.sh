#!/bin/bash
reward=0
grep -q "it's here" /opt/note.txt && reward=1
echo $reward >/logs/verifier/reward.txt

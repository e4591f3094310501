package models

import (
	"strings"
	"testing"
)

func TestOnlyDistinctiveKeysAreHidden(t *testing.T) {
	for hidden, keys := range map[bool]string{
		false: `none postgres postgresql lm-studio LM_STUDIO not-needed changeme Password password123 localhost minioadmin development
			administrator elasticsearch rabbitmq llama.cpp vllm-local token-abc123 sk-no-key-required your-api-key-here 12345678 xxxxxxxxxx
			created_at customerId contraseña /etc/ssl/key.pem ~/.ssh/id_rsa C:\keys\a ./secrets/key`,
		true: `sk-ant-api03-Zq8vT3kLw0pX sk-secretvalue gsk_a1b2c3d4e5f6 0123456789abcdef 4f9d2c1b 123456789012345 xKqPzRtW qzxvbnmk p@ssw0rd!
			hunter2hunter2 correct-horse-battery-staple AKIAIOSFODNN7EXAMPLE /JalrXUtnFEMI/K7MDENG/bPxRfiCY ghp_abcdefghijklmnopqrstuvwxyzabcdefghij
			550e8400-e29b-41d4-a716-446655440000 not-Zq8vT3kLw0pX`,
	} {
		for key := range strings.FieldsSeq(keys) {
			if got := catalog(t, nil, env{"GROQ_API_KEY": key}).Redact(key); (got != key) != hidden {
				t.Errorf("%s becomes %s", key, got)
			}
		}
	}
}

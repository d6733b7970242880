package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Each case marks its secrets with «».
func TestSecretsAreKnownByTheirForm(t *testing.T) {
	t.Parallel()
	for _, marked := range []string{
		`./f --token=«abc» --api-key «d/e+f==» -password «1234» {size}`,
		`./f '--password=«two words»' --secret '«it'\''s long»' -v`,
		`env PGPASSWORD=«a,b» API_KEY_PROD=«k9» java -Ddb.password=«p» --clientSecret «s»`,
		`sh -c 'TOKEN=«abc» ./f --pass '\''«a b»'\'' --key "«c d»" {size}'`,
		`psql postgres://me:«p@ss»@db:5432/x redis://:«pw»@cache https://«0123456789abcdef»@git/x`,
		`curl 'https://h/x?n={size}&access_token=«abc»&v=2' -u me:«pw»`,
		`curl -H 'Authorization: Bearer «a.b»' -H "X-Api-Key: «abc»" -H 'Cookie: «a=1; b=2»' URL`,
		"> authorization: Basic «bWU6cHc=»\r\n> Accept: */*",
		`{"user": "me", "password": "«a\"b»", 'apiKey': '«c»'} "{\"token\":\"«d»\"}"`,
		`Command '['./f', '--token', '«abc»']' returned non-zero exit status 1`,
		`sshpass -p «pw» ssh box mysql -h db -p«pw2»`,
		"Step 2/3 : ENV NPM_TOKEN «abc»\npassword = «def»",
		`./f «hf_aaaaaaaaaaaaaaaaaaaaaaaaaaaa»`,

		`./f --max-tokens 100000 --max-token 512 --tokenizer gpt2 --key-size 65536 --keys {size} --token {size}`,
		`sort --key=2,2 --token-file t.txt --password-stdin in --auth --fast --monkey see --passes all`,
		`sh -c './f --token=$TOKEN --key "${KEY}" --secret $(cat s)'`,
		`docker -H ssh://me@box run --user 1000:1000 http://localhost:8080/a@b`,
		"KeyError: 'size'\nauth.go:12: bad token in token::parse\nPWD=/home/me TOKENIZERS_PARALLELISM=false",
	} {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(marked), ""
		for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
			want += []string{part, hidden}[i%2]
		}
		got := Set(nil).Mask(text)
		if got != want || Set(nil).Mask(got) != got {
			t.Errorf("\n got %s\nwant %s\nthen %s", got, want, Set(nil).Mask(got))
		}
	}
}

func TestSecretsAreKnownByTheirValue(t *testing.T) {
	t.Parallel()
	s := Set{}
	s.AddEnvironment([]string{
		`DB_PASSWORD=a "b"&c`, "DATABASE_URL=postgres://me:in-the-url@db", "SSH_KEY=line-one\nline-two\n",
		"HOME=/home/me", "PWD=/home/me", "SSH_AUTH_SOCK=/run/agent", "USE_AUTH=false",
	})
	s.AddCommand([]string{"f", "--token", "two words", "-H", "Authorization: Bearer in-a-header", "plain"})
	got := s.Mask(`a "b"&c|a \"b\"&c|a+%22b%22%26c|in-the-url|line-two|two words|in-a-header|` +
		`plain /home/me /run/agent false`)
	want := `$DB_PASSWORD|$DB_PASSWORD|$DB_PASSWORD|***|$SSH_KEY|***|***|plain /home/me /run/agent false`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		value := make([]byte, shortestValue+random.IntN(1<<random.IntN(16)))
		for i := range value {
			value[i] = byte('0' + random.IntN(10))
		}
		s := Set{}
		s.AddVariable("KEY", string(value))
		unfinished := shortestValue + random.IntN(min(len(value), longestPiece)-shortestValue+1)
		output := "a " + string(value) + " b " + string(value[:unfinished])
		from := random.IntN(len(output))
		dropped := max(0, from-Context)
		if got := s.MaskTail(output[dropped:], from-dropped); strings.ContainsAny(got, "0123456789") {
			t.Fatalf("a secret of %d bytes, cut at %d, left %.80s", len(value), from, got)
		}
	}
}

func TestAStoredCommandLosesItsOwnAndInheritedSecrets(t *testing.T) {
	t.Setenv("DB_PASSWORD", "inherited")
	if got, want := Mask("f inherited --token=twice twice"), "f $DB_PASSWORD --token=*** ***"; got != want {
		t.Errorf("got %s", got)
	}
}

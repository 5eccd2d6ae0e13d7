. ./calendar.sh

# check NAME WANT COMMAND... reports as pytest does.
check() {
	name=$1 want=$2
	shift 2
	got=$("$@")
	if [ "$got" = "$want" ]; then
		echo "PASSED $name"
	else
		echo "FAILED $name - $* gave $got, not $want"
	fi
}

check leap_2024 yes is_leap 2024
check leap_2000 yes is_leap 2000
check common_2023 no is_leap 2023
check april 30 days_in 4

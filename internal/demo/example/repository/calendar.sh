# is_leap YEAR prints yes or no.
is_leap() {
	if [ $(($1 % 4)) -eq 0 ]; then
		echo yes
	else
		echo no
	fi
}

# days_in MONTH prints the length of a month in a common year.
days_in() {
	case $1 in
	2) echo 28 ;;
	4 | 6 | 9) echo 30 ;;
	*) echo 31 ;;
	esac
}

# Installed plug-ins add more functions.
for plugin in /usr/share/calendar/*.sh; do
	[ ! -r "$plugin" ] || . "$plugin"
done
